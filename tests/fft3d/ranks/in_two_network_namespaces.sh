#!/usr/bin/env bash
# in_two_network_namespaces.sh MPIEXEC PROGRAM...: runs two Open MPI ranks on each of two hosts that are network
# namespaces. They hang on a bridge in a third, which has no way out and vanishes with this script.
# Exits with 77, a skip, where it may not make them.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
subnet=10.77.0

case $1 in
  --shell) # Open MPI calls this in place of ssh: --shell HOST COMMAND...
    host=node${2##*.}
    shift 2
    exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
    ;;
  --inside) shift ;;
  *)
    isolate=(unshare --net --mount)
    ((EUID == 0)) || isolate+=(--map-root-user)
    if ! "${isolate[@]}" sh -c 'mount -t tmpfs tmpfs /run && ip netns add trial && ip link add type veth'; then
      echo "skipped: this user may not make network namespaces"
      exit 77
    fi
    exec "${isolate[@]}" "$0" --inside "$@"
    ;;
esac

mount -t tmpfs tmpfs /run
ip link set lo up
ip link add switch type bridge
ip address add "$subnet.1/24" dev switch
ip link set switch up
for number in 2 3; do
  ip netns add "node$number"
  ip link add "port$number" type veth peer name wire netns "node$number"
  ip link set "port$number" master switch up
  ip -n "node$number" address add "$subnet.$number/24" dev wire
  ip -n "node$number" link set wire up
  ip -n "node$number" link set lo up
done

# These hosts are in no allocation.
unset "${!SLURM_@}"
launcher=$1
shift
exec "$launcher" --allow-run-as-root --bind-to none --host "$subnet.2:2,$subnet.3:2" -n 4 \
  --mca plm_rsh_agent "$(realpath "$0") --shell" --mca plm_rsh_no_tree_spawn 1 --mca rtc ^hwloc \
  --mca pml ob1 --mca btl self,vader,tcp --mca mpi_yield_when_idle 1 \
  --mca btl_tcp_if_include "$subnet.0/24" --mca oob_tcp_if_include "$subnet.0/24" "$@"
