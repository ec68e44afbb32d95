# shellcheck shell=bash
# Makes two network namespaces, $first and $second, with the addresses 10.77.0.1 and .2 on a link named wire, and has
# the MPIs use that link. The caller ends with remove_network.

first=mpimux-$$-first
second=mpimux-$$-second

remove_network() {
  ip netns delete "$first"
  ip netns delete "$second"
}

ip netns add "$first"
ip netns add "$second"
ip -n "$first" link add wire type veth peer name wire netns "$second"
number=1
for host in "$first" "$second"; do
  ip -n "$host" address add "10.77.0.$((number++))/24" dev wire
  ip -n "$host" link set wire up
  ip -n "$host" link set lo up
done
for host in "$first" "$second"; do
  until ip -n "$host" link show wire | grep -q 'state UP'; do sleep 0.1; done
done

export HYDRA_IFACE=wire UCX_TLS=self,tcp UCX_NET_DEVICES=wire FI_TCP_IFACE=wire
export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=wire OMPI_MCA_oob_tcp_if_include=wire
