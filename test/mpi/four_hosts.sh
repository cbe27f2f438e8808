#!/usr/bin/env bash
# Runs the MPI checks over TCP, between four hosts that are network namespaces on a private bridge.
# usage, as root: test/mpi/four_hosts.sh build/hoplop
set -euo pipefail

# mpirun calls this script in place of ssh, as `four_hosts.sh --enter HOST COMMAND...`.
if [[ $1 == --enter ]]; then
  exec ip netns exec "$HOPLOP_NET-${2##*.}" unshare --uts sh -c "hostname host${2##*.}; ${*:3}"
fi

export HOPLOP_NET=hoplop-$$
subnet=10.77.0
hosts=(1 2 3 4)
trap 'for name in switch "${hosts[@]}"; do ip netns delete "$HOPLOP_NET-$name" || true; done' EXIT

ip netns add "$HOPLOP_NET-switch"
ip -n "$HOPLOP_NET-switch" link add bridge0 up type bridge
for host in "${hosts[@]}"; do
  ip netns add "$HOPLOP_NET-$host"
  ip -n "$HOPLOP_NET-switch" link add "port$host" up master bridge0 type veth peer name eth0 netns "$HOPLOP_NET-$host"
  ip -n "$HOPLOP_NET-$host" address add "$subnet.$host/24" dev eth0
  ip -n "$HOPLOP_NET-$host" link set eth0 up
  ip -n "$HOPLOP_NET-$host" link set lo up
done

self=$(realpath "$0")
export OMPI_MCA_plm_rsh_agent="$self --enter" OMPI_MCA_plm_rsh_no_tree_spawn=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self OMPI_MCA_btl_tcp_if_include=eth0 OMPI_MCA_oob_tcp_if_include=eth0
export OMPI_MCA_mpi_yield_when_idle=1  # The hosts share their cores.
list=$(printf "$subnet.%s," "${hosts[@]}")
ip netns exec "$HOPLOP_NET-1" "$(dirname "$self")/check.py" --hoplop "$1" --ranks 4 --mpirun="--bind-to none --host ${list%,}"

for host in "${hosts[@]}"; do
  sent=$(ip netns exec "$HOPLOP_NET-$host" cat /sys/class/net/eth0/statistics/tx_bytes)
  echo "host $host sent $sent bytes"
  ((sent > 1000000))
done
