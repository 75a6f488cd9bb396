holders() { grep -ls $PWD/libnvidia /proc/[0-9]*/maps | wc -l; }
hold a index=free >/dev/null
first=$!
queue b index=free
until_true '[ $(holders) = 1 ]'
old=$(grep -ls $PWD/libnvidia /proc/[0-9]*/maps)
kill $first
until_true "[ -e b ] && ! grep -qs libnvidia $old && [ \$(holders) = 1 ]"
cat b
