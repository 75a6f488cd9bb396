#!/usr/bin/env bash
# Source this, as root, to start a Slurm cluster of one node on the loopback address. It keeps its
# files in the current folder, and ends with the shell.

cluster=$PWD/slurm
port=$((20000 + RANDOM % 10000))
mkdir -m 755 "$cluster" "$cluster/state" "$cluster/spool"
export SLURM_CONF=$cluster/slurm.conf PATH=$PATH:/usr/sbin
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$cluster/munge.socket
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/spool
SlurmctldPidFile=$cluster/slurmctld.pid
SlurmdPidFile=$cluster/slurmd.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
LaunchParameters=use_interactive_step
GresTypes=gpu
MpiDefault=none
MailProg=/bin/true
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=4 Gres=gpu:4
PartitionName=all Nodes=ALL Default=YES
END
# Slurm needs a device file for each GPU, and opens none.
for file in null zero full random; do echo "Name=gpu File=/dev/$file"; done >"$cluster/gres.conf"
(umask 077 && head -c 128 /dev/urandom >"$cluster/munge.key")
munged --foreground --force --key-file "$cluster/munge.key" --socket "$cluster/munge.socket" \
    --seed-file "$cluster/munge.seed" --pid-file "$cluster/munge.pid" >"$cluster/munged.log" 2>&1 &
daemons=($!)
until [ -S "$cluster/munge.socket" ]; do sleep 0.1; done
slurmctld -D >"$cluster/slurmctld.log" 2>&1 &
daemons+=($!)
slurmd -D >"$cluster/slurmd.log" 2>&1 &
daemons+=($!)
trap 'kill "${daemons[@]}"; wait; chmod -R a+rwX .' EXIT
until sinfo -h -o %t 2>/dev/null | grep -qx idle; do sleep 0.2; done
