cp $SHOW show
mkdir -m 700 private
cp $TOOL ${TOOL%/*}/*proxy.so private
cpu=$(taskset -pc $$ | grep -o '[0-9]*$')
export XDG_DATA_HOME=$PWD/data
for round in 1 2; do
    private/opencl-target run type=cpu,index=1 -- prlimit --data=4000000000 taskset -c $cpu \
        setpriv --reuid=65534 --regid=65534 --clear-groups ./show
    rm -f private/*.so
done
