new=$TOOL
for pair in "$OLD $new" "$new $OLD"; do
    read -r holder rival <<<"$pair"
    rm -f a b b.err
    TOOL=$holder hold a type=gpu,index=free
    first=$!
    TOOL=$rival try type=gpu,index=free
    $rival list | grep -c "claimed by .* pid $first"
    TOOL=$rival queue b name=G0,index=free
    kill $first
    until_true '[ -e b ]'
    cat b
    kill $!
    until_true '! $new list | grep -q claimed'
done
for _ in $(seq 30); do printf '%s\n' "$OLD" "$new"; done |
    xargs -P 12 -I EITHER env EITHER run type=gpu,index=free -- $OCCUPY 40 | grep -c G
[ ! -e shared ]
