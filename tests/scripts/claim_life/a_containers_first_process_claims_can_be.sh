set -m
contained='unshare --pid --fork --mount-proc --kill-child'
timeout 20 $contained $TOOL run name=G0,index=free -- strace -o /dev/null true
echo $?
$contained $TOOL run name=G0,index=free -- sh -c '$SHOW; touch held; exec sleep 100' &
holder=$!
until_true '[ -e held ]'
try name=G0,index=free
for signal in TERM INT; do
    $contained $TOOL run name=G0,index=free -- echo ran 2>$signal &
    until_true "grep -qs waiting $signal"
    pkill -$signal -P $!
    wait $!
    echo $?
done
kill -KILL $holder
timeout 10 $TOOL run name=G0,index=free -- $SHOW
