hold a name=G0,index=free >/dev/null
until_true "grep -q ^sleep /proc/$!/comm"
echo $!
for viewer in '' 'unshare --pid --fork --mount-proc'; do
    $viewer $TOOL list --json name=G0 | tr -d ' \n' | grep -o '"claimed_by":{[^}]*}'
done
