hold a type=gpu,index=free,count=2 >/dev/null
first=$!
hold b type=gpu,index=free,count=1 >/dev/null
for job in $(seq 40); do
    case $((job % 3)) in 0) target=name=G0 ;; 1) target=name!=G1,type=gpu ;; 2) target=name=G0,type=gpu ;; esac
    $TOOL run $target,index=free -- sh -c "echo $job >>order" 2>$job.err &
    until_true "grep -qs waiting $job.err"
done
$TOOL list | grep waiting
$TOOL list --json | grep '"waiting"'
kill $first
until_true '[ "$(cat order 2>/dev/null | wc -l)" = 40 ]'
xargs <order
