before=$(env | sort)
eval "$($TOOL env name=B)"
$SHOW
echo ${OPENCL_TARGET-unset}
eval $($TOOL env type=cpu)
$SHOW
eval "$($TOOL env --all type=gpu)"
$SHOW
echo $OPENCL_TARGET
eval "$($TOOL env --undo)"
eval "$($TOOL env --undo)"
[ "$before" = "$(env | sort)" ]
