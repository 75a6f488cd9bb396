hold a name=G0,index=free >/dev/null
for limit in 0 0.2 -1 soon; do
    $TOOL run --wait $limit name=G0,index=free -- echo ran
    echo $?
done
$TOOL list | grep -c waiting
(
    sleep 0.2
    kill $!
) &
$TOOL run --wait 1e9 name=G0,index=free -- echo ran
