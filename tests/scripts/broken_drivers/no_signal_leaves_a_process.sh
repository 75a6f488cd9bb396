set -m
cpu=$(taskset -pc $$ | grep -o '[0-9]*$')
touch log
ulimit -c 0
for signal in KILL INT TERM HUP QUIT KILL; do
    for action in list 'run type=cpu -- true' 'env type=cpu'; do
        before=$(grep -c process log)
        taskset -c $cpu $TOOL $action &
        until_true '[ $(grep -c process log) -ge $((before + 2)) ]'
        kill -$signal $!
        taskset -c $cpu $TOOL $action &
        sleep 0.00$((RANDOM % 4))
        kill -KILL $!
    done
done
until_true "! grep -qs $HOME/vendors \$(pgrep opencl-probe | sed 's|.*|/proc/&/environ|') /dev/null"
ls -A tmp
