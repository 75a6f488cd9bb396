hold a type=gpu,index=free
first=$!
$TOOL list | grep claimed
$TOOL which type=gpu,index=free | head -n 1 | cut -c 1-6
hold b 'name=G,index=free'
queue c 'type=gpu,index=free | type=cpu'
sleep 0.2
ls c 2>/dev/null
pgrep -P $!
grep -c cards.so /proc/$!/maps
kill -KILL $first
until_true '[ -e c ]'
cat c c.err
