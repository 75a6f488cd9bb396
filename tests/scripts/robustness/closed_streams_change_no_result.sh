$PROBE str pocl str tpye=gpu 2>&-
$PROBE str pocl 2>/dev/full
$PROBE str Mali >&- 2>&-
echo $?
$TOOL list >&- 2>&-
echo $?
$TOOL which type=cpu 2>&- | cut -c1-3
