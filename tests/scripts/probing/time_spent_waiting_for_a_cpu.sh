cpu=$(taskset -pc $$ | grep -o '[0-9]*$')
for _ in $(seq 9); do setsid timeout 60 taskset -c $cpu yes >/dev/null & done
trap 'kill $(jobs -p)' EXIT
taskset -c $cpu $TOOL run name=A -- $SHOW
