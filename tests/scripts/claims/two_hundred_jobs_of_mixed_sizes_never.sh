cat >job <<'END'
    cards=$($SHOW | grep -o 'G[0-9]')
    [ $(echo $cards | wc -w) = $1 ] && mkdir $cards && sleep 0.01 && rmdir $cards && echo finished
END
for job in $(seq 200); do echo $((job % 5 ? 1 : 3)); done |
    xargs -P 16 -I N $TOOL run type=gpu,index=free,count=N -- sh job N | grep -c finished
