# Each script ends at once, and its two workers open the device only when they are told to.
worker='until [ -e go ]; do sleep 0.01; done; exec $SHOW'
for job in 1 2 3; do
    $TOOL run type=gpu,index=free -- sh -c "($worker) >$job.a & nohup sh -c '$worker' >$job.b 2>&1 &"
done
sleep 0.1
try type=gpu,index=free,count=2
touch go
until_true '! $TOOL list | grep -q claimed'
cat [123].[ab]
