hold a type=gpu,index=free
$TOOL run type=gpu,index=free,count=2 -- $TOOL run --all type=gpu -- \
    timeout 10 $TOOL run index=free -- $TOOL run index=free -- $SHOW
$TOOL run type=gpu,index=free,count=2 -- bash -c "$(declare -f start hold until_true)
    hold b index=free; timeout 10 $TOOL run index=free -- $SHOW; kill %1"
