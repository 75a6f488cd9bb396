set -m
hold a type=gpu,index=free
first=$!
queue big type=gpu,index=free,count=3
big=$!
queue small type=gpu,index=free
small=$!
kill -STOP $big
until_true '[ -e small ]'
cat small
kill -CONT $big
queue interrupted type=gpu,index=free,count=2
interrupted=$!
queue last type=gpu,index=free
kill -INT $interrupted
wait $interrupted
echo $?
kill $first $small
until_true '[ -e big ]'
cat big
ls last 2>/dev/null
kill $big
until_true '[ -e last ]'
cat last
