"""The guard as a pure function: nothing here opens a socket."""

from ipaddress import IPv6Address, ip_address, ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace.connections.guard import permitted, refusal
from headrace.errors import JobFailed

KINDS = {
    "loopback": "127.0.0.1 127.255.0.9 ::1 ::ffff:127.0.0.1 2002:7f00:1::",
    "unspecified": "0.0.0.0 0.1.2.3 ::",
    "private": "10.0.0.1 172.31.255.255 192.168.1.1 fd00::1 64:ff9b::10.0.0.1 2600::5efe:10.0.0.1",
    "link-local": "169.254.1.1 fe80::1 fe80::1%eth0",
    "carrier-grade NAT": "100.64.0.0 100.127.255.255",
    "multicast": "224.0.0.1 ff02::1",
    "reserved": "255.255.255.255 192.0.0.8 ::127.0.0.1 ::ffff:0:10.0.0.1 64:ff9b:1::1 2001::1",
    None: "11.0.0.1 172.32.0.0 100.128.0.0 2600::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1",
}


@pytest.mark.parametrize("kind", KINDS)
def test_only_public_addresses_pass_by_default(kind):
    addresses = KINDS[kind].split()
    assert {a: refusal(ip_address(a), ()) for a in addresses} == dict.fromkeys(addresses, kind)


@given(st.ip_addresses(v=4), st.sampled_from([(), (ip_network("10.0.0.0/8"),)]))
def test_an_embedded_address_is_judged_as_itself(address, allowed):
    sixtofour = IPv6Address(0x2002 << 112 | int(address) << 80)
    forms = [ip_address(f"::ffff:{address}"), ip_address(f"64:ff9b::{address}"), sixtofour]
    assert {refusal(form, allowed) for form in forms} == {refusal(address, allowed)}


@given(st.ip_addresses())
def test_an_allowed_range_opens_itself_and_nothing_else(address):
    assert refusal(address, [ip_network(address)]) is None
    if address != (other := ip_address("2600::1")):
        assert refusal(address, [ip_network(other)]) == refusal(address, ())


def test_only_the_permitted_addresses_of_a_host_are_dialled():
    private, public = ip_address("10.0.0.1"), ip_address("11.0.0.1")
    assert permitted("mixed", [private, public], ()) == [public]
    with pytest.raises(JobFailed, match=r"inner .*private .*10\.0\.0\.1.*HEADRACE_ALLOWED_NETW"):
        permitted("inner", [private], ())
