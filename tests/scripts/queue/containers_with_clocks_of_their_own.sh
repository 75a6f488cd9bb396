hold a name=G0,index=free >/dev/null
first=$!
job=0
for offset in 0 9999 0 -9 0; do
    job=$((job + 1))
    unshare --time --boottime=$offset --fork $TOOL run name=G0,index=free -- sh -c "echo $job >>order" 2>$job.err &
    until_true "grep -qs waiting $job.err"
done
kill $first
until_true '[ "$(cat order 2>/dev/null | wc -l)" = 5 ]'
xargs <order
