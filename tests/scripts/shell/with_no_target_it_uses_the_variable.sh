export OPENCL_TARGET=name=B
eval "$($TOOL env)"
$SHOW
eval "$($TOOL env)"
$SHOW
export OPENCL_TARGET=name=C
eval "$($TOOL env)"
$SHOW
