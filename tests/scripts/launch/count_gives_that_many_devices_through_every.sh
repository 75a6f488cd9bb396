$TOOL run count=2 -- $SHOW
$TOOL run --all index=rank,count=2 -- $SHOW
(
    eval "$($TOOL env index=2,count=3)"
    $SHOW
)
OPENCL_TARGET_VISIBLE=index=1,count=2 $SHOW
$PROBE all index=1,count=2 find index=1,count=2 all count=6
$TOOL which count=2 | grep -c '^0:'
