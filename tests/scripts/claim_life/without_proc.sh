hold a name=2080,index=free
first=$!
queue b name=2080,index=free
second=$!
$TOOL list | grep claimed | sed "s/$first/PID/; s/^[0-9]*:[0-9]* //"
kill $first
until_true '[ -e b ]'
try name=2080,index=free
kill $second
wait
$TOOL run name=2080 -- true 7>&1 | cat
timeout 5 $TOOL run name=2080,index=free -- echo ran
