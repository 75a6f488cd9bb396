$TOOL run type=gpu,index=free -- sh -c '$OCCUPY 99000 >child & echo $! >pid; wait' &
until_true '[ -s child ] && [ -s pid ]'
kill -KILL $!
wait
sleep 0.1
try type=gpu,index=free
queue next type=gpu,index=free
kill $(cat pid)
until_true '[ -e next ]'
cat next
