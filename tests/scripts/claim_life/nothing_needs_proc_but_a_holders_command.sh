hold a name=2080,index=free
first=$!
queue b name=2080,index=free
second=$!
queue c name=2080,index=free
third=$!
$TOOL list | grep -e claimed -e waiting | sed "s/$first/PID/; s/^[0-9]*:[0-9]* //"
kill $first
until_true '[ -e b ]'
ls c 2>/dev/null
kill $second $third
wait
$TOOL run name=2080 -- true 7>&1 | cat
timeout 5 $TOOL run name=2080,index=free -- echo ran
