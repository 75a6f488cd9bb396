$TOOL run type=gpu,index=free -- env -0 >left-over
later() { (
    while IFS= read -rd '' pair; do export "${pair?}"; done <left-over
    exec "$@"
); }
until_true '! $TOOL list | grep -q claimed'
hold other type=gpu,index=free >/dev/null
later $OCCUPY 0
later $TOOL run --wait 0 type=gpu,index=free -- true 2>/dev/null
echo $?
kill $!
until_true '! $TOOL list | grep -q claimed'
for way in '' "$TOOL run type=gpu,index=free --"; do
    later $way sh -c 'echo $$ >pid; exec $OCCUPY 99000' >seen &
    until_true '[ -s seen ]'
    cat seen
    try name=G0,index=free
    kill $(cat pid)
    wait
    rm seen
    until_true '! $TOOL list | grep -q claimed'
done
