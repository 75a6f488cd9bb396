cp $TOOL $SHOW ${TOOL%/*}/*proxy.so .
SHOW=$PWD/${SHOW##*/}
mkdir -m 777 out
cd out
as() { TOOL="setpriv --reuid=$1 --regid=$1 --clear-groups ../opencl-target"; }
as 65531
hold a name=G0,index=free >/dev/null
first=$!
as 65532
queue paused name=G0,index=free
kill -STOP $!
as 65533
queue b name=G0,index=free
queue c name=G0,index=free
$TOOL list | grep -e claimed -e waiting | sed "s/pid $first/pid PID/; s/^[0-9]*:[0-9]* //"
kill $first
until_true '[ -e b ]'
ls b c paused 2>/dev/null
true
