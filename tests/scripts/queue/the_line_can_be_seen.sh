hold a name=G0,index=free >/dev/null
queue big type=gpu,index=free,count=2
big=$!
queue small type=gpu,index=free
small=$!
sleep 1
tidy() { sed -E "s/pid $big: .*/BIG/; s/pid $small: .*/SMALL/; s/pid [0-9]+/PID/; s/0:00:0[0-9]/TIME/"; }
tidy <small.err
$TOOL list | grep -A 2 waiting | tidy
(
    eval "$($TOOL env name=G0)"
    $TOOL run --wait 0 index=free -- true 2>&1 | grep -c 'env. hides any other device'
)
$TOOL list --json >list.json
echo $big
