hold a index=free >/dev/null
first=$!
queue needy 'memory>=30GB,index=free'
needy=$!
queue modest 'memory>=30GB,index=free | memory>=4GB,index=free'
$TOOL run index=free -- ./no-such-program 2>/dev/null
echo $?
cp sliced fake.so.machine
kill $first
wait $needy
echo $?
ls needy 2>/dev/null
grep -c 'changed during the wait' needy.err
until_true '[ -e modest ]'
cat modest
