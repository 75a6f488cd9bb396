cp $TOOL $SHOW ${TOOL%/*}/*proxy.so .
SHOW=./${SHOW##*/}
as() { TOOL="setpriv --reuid=$1 --regid=$1 --clear-groups ./opencl-target"; }
mkdir -m 777 out
cd out
ln -s ../opencl-target ../$SHOW .
as 65534
hold a type=gpu,index=free
first=$!
as 65533
hold b type=gpu,index=free
queue c type=gpu,index=free
kill -KILL $first
until_true '[ -e c ]'
cat c
strace -f -qq -o calls -e trace=%file $TOOL run type=cpu,index=free -- true
grep -cE 'O_CREAT|O_WRONLY|O_RDWR|unlink|rename|mkdir' calls
true
