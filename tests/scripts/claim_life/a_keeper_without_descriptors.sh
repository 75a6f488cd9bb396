(
    ulimit -n 40
    exec $TOOL run name=G0,index=free -- sleep 100
) &
first=$!
until_true '$TOOL list | grep -q claimed'
card=$(grep -o 'opencl-target/card/.*' /proc/net/unix | head -n 1)
python3 -c '
import socket, sys, time
calls = [socket.socket(socket.AF_UNIX) for _ in range(60)]
for call in calls: call.connect("\0" + sys.argv[1])
open("called", "w"); time.sleep(100)' "$card" &
until_true '[ -e called ]'
for pid in $(pgrep -x opencl-keeper); do
    [ /proc/$pid/ns/net -ef /proc/self/ns/net ] && keeper=$pid
done
queue next name=G0,index=free
nanoseconds_on_a_cpu() { cut -d ' ' -f 1 /proc/$keeper/schedstat; }
before=$(nanoseconds_on_a_cpu)
sleep 1
[ $(($(nanoseconds_on_a_cpu) - before)) -lt 50000000 ] && echo calm
kill $first
until_true '[ -e next ]'
cat next
