for stopped in '$command $probe' '$probe' '$command'; do
    : >log
    $TOOL run name=A -- $SHOW &
    command=$!
    until_true 'grep -q process log'
    probe=$(sed -n 's/^process //p' log)
    eval kill -STOP $stopped
    sleep 1.5
    eval kill -CONT $stopped
    wait
done
