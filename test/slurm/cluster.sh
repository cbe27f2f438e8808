#!/usr/bin/env bash
# Runs a command beside a real Slurm of two nodes with two CPUs and 1000 MB each, in a folder that is then removed.
# It all lives in namespaces of its own, with no network but loopback, so no daemon outlasts the command.
# usage, as root with slurm-wlm, munge and iproute2: test/slurm/cluster.sh COMMAND...
set -euo pipefail

if [[ $1 != --inside ]]; then
  state=$(mktemp -d)
  trap 'rm -rf "$state"' EXIT
  unshare --net --uts --ipc --pid --fork --kill-child --mount-proc "$(realpath "$0")" --inside "$state" "$@"
  exit
fi
state=$2
shift 2

hostname localhost
ip link set lo up
ip address add 10.77.1.1/32 dev lo  # Slurm resolves no names on a host whose only address is 127.0.0.1.
mount -t tmpfs tmpfs /dev/shm
chmod 755 "$state"
mkdir "$state"/{controller,node1,node2,work}

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket,cred_expire=10
StateSaveLocation=$state/controller
SlurmctldPidFile=$state/controller.pid
SlurmctldLogFile=$state/controller.log
SlurmdSpoolDir=$state/%n
SlurmdPidFile=$state/%n.pid
SlurmdLogFile=$state/%n.log
TmpFS=$state/%n
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=node[1-2] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-17002] CPUs=2 RealMemory=1000
PartitionName=all Nodes=ALL Default=YES
END
# Nothing above uses cgroups. Naming the old version keeps slurmd from asking systemd for one.
echo CgroupPlugin=cgroup/v1 >"$state/cgroup.conf"

mungekey --create --keyfile="$state/munge.key"
munged --force --key-file="$state/munge.key" --socket="$state/munge.socket" --pid-file="$state/munge.pid" \
  --log-file="$state/munge.log" --seed-file="$state/munge.seed"
slurmctld
slurmd -N node1
slurmd -N node2
until [[ $(sinfo --noheader --format='%D %t') == "2 idle" ]]; do
  ((SECONDS < 60)) || { tail "$state"/*.log && exit 1; }
  sleep 0.2
done

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 PMIX_MCA_psec=native
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_mpi_yield_when_idle=1  # The nodes share their cores.
cd "$state/work"
"$@"
