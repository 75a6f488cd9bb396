hold a name=G0,index=free >/dev/null
first=$!
for job in $(seq 6); do
    unshare --pid --fork --kill-child $TOOL run name=G0,index=free -- sh -c "echo $job >>order" 2>$job.err &
    until_true "grep -qs waiting $job.err"
    paused="$paused $(pgrep -P $!)"
done
queue b name=G0,index=free
second=$!
$TOOL run name=G0,index=free -- sh -c 'echo last >>order' 2>last.err &
until_true 'grep -qs waiting last.err'
kill -STOP $paused
kill $first
until_true '[ -e b ]'
cat b
kill -CONT $paused
sleep 0.5
kill $second
until_true '[ "$(cat order 2>/dev/null | wc -l)" = 7 ]'
sed -n '1p;$p' order | xargs
