for limit in $(seq 8 34); do
    (
        ulimit -n $limit
        exec $TOOL run type=gpu,index=free,count=4 -- /bin/sleep 100
    ) 2>/dev/null &
    until_true "! kill -0 $! 2>/dev/null || grep -qs ^sleep /proc/$!/comm"
    if kill -0 $! 2>/dev/null; then
        $TOOL list | grep -c claimed
        kill $!
        wait
    else
        wait $!
        echo status $?
    fi
    until_true '! $TOOL list | grep -q claimed'
done | uniq
