given() { ROCR_VISIBLE_DEVICES=$1 "${@:2}"; }
id=$(given 1 bin/probe identify-all '' | cut -d ' ' -f 2)
given 1 bin/probe all $id
given 3 bin/probe all $id
given 0 hold a index=free >/dev/null
given 0 try index=free
given 3 $TOOL run --wait 0 index=free -- echo free
cp all fake.so.machine
bin/probe all $id
$TOOL run --wait 0 index=free -- bin/probe find '' describe 300 | grep -o '. of 4'
