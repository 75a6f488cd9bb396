cat >program <<'END'
    read -r children </proc/$$/task/$$/children
    probe=$(sed -n 's/^process //p' log)
    echo "children: [$children]"
    cut -d ' ' -f 3 /proc/$probe/stat
    readlink /proc/$probe/cwd
    ls -l /proc/$probe/fd | grep -c -e held -e $(readlink /proc/$$/fd/1 | tr -dc 0-9)
    grep -c clCreateContext log
    kill -KILL $$
END
$TOOL run name=2080 -- sh program 7>held | cat
