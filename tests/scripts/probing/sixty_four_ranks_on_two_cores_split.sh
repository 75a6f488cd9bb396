cpus=$(taskset -pc $$ | grep -o '[0-9,-]*$' | grep -o '[0-9]*' | sed -n '1p;$p')
for rank in $(seq 0 63); do
    LOCAL_RANK=$rank taskset -c $(echo $cpus | tr ' ' ,) $TOOL run index=rank -- $SHOW &
done | cut -d : -f 1 | sort | uniq -c | tr -s ' '
