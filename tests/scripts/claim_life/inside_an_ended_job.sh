later() { (
    while IFS= read -rd '' pair; do export "${pair?}"; done <"$1"
    exec "${@:2}"
); }
$TOOL run type=gpu,index=free -- $TOOL run index=0 -- env -0 >of-a-job
(
    eval "$($TOOL env --all type=gpu,name!=G1)"
    $TOOL run index=free -- env -0 >after-env
)
until_true '! $TOOL list | grep -q claimed'
hold other type=gpu,index=free
later of-a-job $TOOL run --wait 0 type=gpu,index=free,count=2 -- $SHOW
later after-env $TOOL run --wait 0 type=gpu,index=free -- $SHOW
# From another network, a job that is running cannot be told from one that has ended.
$TOOL run type=gpu,index=free -- unshare --net $TOOL run index=free -- $SHOW
