cp $TOOL $SHOW ${TOOL%/*}/*proxy.so .
# No other process has this user id, so the limit counts only ours.
user=$((70000 + $$ % 9000))
for limit in 1 2 3 4 5 6 7 8 20; do
    setpriv --reuid=$user --regid=$user --clear-groups prlimit --nproc=$limit \
        ./opencl-target run type=any ./${SHOW##*/} 2>>complaints || echo status $?
    sleep 0.2
done | sort -u
cut -d : -f 2 complaints | sort -u
