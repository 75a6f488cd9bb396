hold a name=G0,index=free >/dev/null
first=$!
queue paused name=G0,index=free
paused=$!
queue b name=G0,index=free
kill -STOP $paused
kill $first
for _ in $(seq 100); do
    [ -e b ] && break
    start late name=G0,index=free
    sleep 0.1
done
cat b
