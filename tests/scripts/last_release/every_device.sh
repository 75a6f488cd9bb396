for position in $POSITIONS; do
    for pair in "$OLD $TOOL" "$TOOL $OLD"; do
        read -r holder rival <<<"$pair"
        target=position=$position,index=free
        # The rival starts while the holder runs, but with none of the holder's variables.
        $holder run $target -- sh -c 'touch held; exec sleep 100' &
        until_true '[ -e held ]'
        $rival run --wait 0 $target -- true 2>/dev/null
        echo $?
        kill $!
        wait
        rm held
    done
done
