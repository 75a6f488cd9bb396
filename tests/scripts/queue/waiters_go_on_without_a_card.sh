hold a index=free >/dev/null
first=$!
hold b index=free >/dev/null
second=$!
for job in $(seq 12); do
    $TOOL run index=free -- $SHOW >>seen 2>$job.err &
    jobs="$jobs $!"
done
until_true '$TOOL list | grep -q "12 jobs"'
cp one fake.so.machine
kill $first
sleep 0.5
wc -l <seen
kill $second
for job in $jobs; do wait $job || echo failed; done
sort seen | uniq -c | tr -s ' '
hold c index=free >/dev/null
third=$!
queue d index=free
cp none fake.so.machine
kill $third
wait $!
echo $?
grep -c 'G1 went away' d.err
