holders() { grep -ls $PWD/libnvidia /proc/[0-9]*/maps | cut -d / -f 3; }
$TOOL run pci=02:00.0,index=free -- sleep 100 &
job=$!
until_true '[ "$(grep -c ^note log)" = 4 ] && [ $(holders | wc -l) = 1 ]'
probe=$(holders)
grep "^note . $probe" log | cut -d ' ' -f 2
kill $job
wait
$TOOL run --wait 10 pci=02:00.0,index=free -- echo ran
until_true '[ -z "$(holders)" ]'
