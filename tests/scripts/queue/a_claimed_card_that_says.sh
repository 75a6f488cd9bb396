target='type=accelerator,index=free | type=cpu'
cp board.so.machine idle
hold a "$target"
first=$!
cp busy board.so.machine
$TOOL which "$target" 2>&1 | grep -c 'would wait'
queue b "$target"
kill $first
sleep 0.3
cp idle board.so.machine
until_true '[ -e b ]'
cat b
kill $!
until_true '! $TOOL list | grep -q claimed'
cp busy board.so.machine
try "$target"
