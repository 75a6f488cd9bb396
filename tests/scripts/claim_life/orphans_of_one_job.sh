# Python closes the inherited descriptor in its children, so this job ends before they start work.
$TOOL run type=gpu,index=free -- python3 -c '
import subprocess
for name in "abc":
    script = f"until [ -e go-{name} ]; do sleep 0.01; done; echo $$ >pid-{name}; exec $OCCUPY 99000 >{name} 2>&1"
    subprocess.Popen(["sh", "-c", script], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)'
until_true '! $TOOL list | grep -q claimed'
for name in a b c; do
    touch go-$name
    until_true "[ -s $name ]"
    cat $name
    if [ -n "$earlier" ]; then
        kill "$(cat pid-$earlier)"
        sleep 0.1
    fi
    try name=G0,index=free
    earlier=$name
done
kill "$(cat pid-c)"
until_true '! $TOOL list | grep -q claimed'
try name=G0,index=free
