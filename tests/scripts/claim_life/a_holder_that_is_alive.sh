cp $TOOL ${TOOL%/*}/*proxy.so .
holder() { "$@" ./opencl-target list name=G0 | grep -o 'pid .*'; }
# One worker has only the inherited descriptor, and the other has only the device open.
$TOOL run name=G0,index=free -- bash -c 'sleep 100 & echo $! >idle
    (for fd in /proc/$BASHPID/fd/???; do eval "exec ${fd##*/}>&-"; done; exec $OCCUPY 99000 >seen) &
    echo $! >busy; wait' >/dev/null 2>&1 &
until_true '[ -s seen ] && [ -s busy ]'
kill -KILL $!
wait
sleep 0.1
holder | sed "s/$(cat busy): .* /BUSY: occupy /"
kill "$(cat busy)"
sleep 0.1
holder | sed "s/$(cat idle)/IDLE/"
holder setpriv --reuid=65534 --regid=65534 --clear-groups | sed "s/$(cat idle)/IDLE/"
kill "$(cat idle)"
until_true '! $TOOL list | grep -q claimed'
