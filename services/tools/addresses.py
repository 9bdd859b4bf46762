"""Which addresses a model may have fetched. Nothing here touches the network."""

from collections.abc import Collection, Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

GLOBAL_UNICAST = ip_network("2000::/3")
STAND_FOR_IPV4 = [ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96")]  # mapped, and NAT64
ISATAP = (b"\x00\x00\x5e\xfe", b"\x02\x00\x5e\xfe")
# Some versions of Python call these global.
SPECIAL = [
    ip_network("168.63.129.16/32"),  # Azure's host services
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("2001::/23"),  # protocol assignments, such as Teredo
    ip_network("2002::/16"),  # 6to4
    ip_network("3fff::/20"),  # documentation
]


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        embedded = str(IPv4Address(ip.packed[12:]))
        if any(ip in network for network in STAND_FOR_IPV4):
            return is_public(embedded)
        if ip not in GLOBAL_UNICAST or (ip.packed[8:12] in ISATAP and not is_public(embedded)):
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in SPECIAL)


def may_reach(host: str, port: int, addresses: Iterable[str], allowed: Collection[str]) -> bool:
    """Whether the operator names the host, or else all of its addresses are public."""
    host = host.lower().removesuffix(".")
    spellings = (host, f"[{host}]", f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    return any(spelling in allowed for spelling in spellings) or all(map(is_public, addresses))
