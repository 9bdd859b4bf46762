"""Fetching an address that a model names: from public hosts alone, and within bounds."""

import asyncio
import contextlib
import socket
import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx
from langchain_core.tools import ToolException

from ..text import clip, one_line
from ..threads import spawn

SECONDS = 30
CONNECT_SECONDS = 8
LARGEST = 20_000_000  # bytes
REDIRECTS = 5
HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; convener)",
    "Accept": "text/html, application/pdf, text/*;q=0.9, application/json;q=0.9, */*;q=0.1",
    "Accept-Encoding": "gzip",
}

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


@dataclass(frozen=True)
class Download:
    data: bytes
    media_type: str
    charset: str | None
    redirected_to: str | None


def download(url: str, allowed: Collection[str]) -> Download:
    """Async inside, as only that can put one deadline on a server that sends a byte at a time."""
    try:
        return asyncio.run(asyncio.wait_for(_follow(url, allowed), SECONDS))
    except TimeoutError:
        raise ToolException(f"The page did not arrive in {SECONDS:g} seconds. Try another source.") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, zlib.error) as error:
        cause = clip(one_line(str(error)), 200) or type(error).__name__
        raise ToolException(f"The page could not be fetched ({cause}). Check the address.") from None


async def _follow(url: str, allowed: Collection[str]) -> Download:
    # A client that is given a transport takes no proxy from the environment.
    timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
    async with httpx.AsyncClient(transport=_Guard(allowed), headers=HEADERS, timeout=timeout) as client:
        request = client.build_request("GET", url)
        for redirects in range(REDIRECTS + 1):
            async with contextlib.aclosing(await client.send(request, stream=True)) as response:
                if response.next_request:
                    request = response.next_request
                    continue
                if not response.is_success:
                    status = f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
                    raise ToolException(f"{request.url.host} answered {status.strip()}. Try another source.")
                return Download(
                    await _body(response),
                    response.headers.get("Content-Type", "").partition(";")[0].strip().lower(),
                    response.charset_encoding,
                    str(request.url) if redirects else None,
                )
    raise ToolException(f"The address redirects more than {REDIRECTS} times. Try another source.")


async def _body(response: httpx.Response) -> bytes:
    """Unpacked here, because httpx puts no bound on what one chunk may grow to."""
    too_large = ToolException(f"The page is larger than {LARGEST:,} bytes. Try another source.")
    encoding = response.headers.get("Content-Encoding", "").lower()
    if encoding not in ("", "identity", "gzip", "x-gzip", "deflate"):
        raise ToolException(f'The page is packed as "{clip(encoding, 40)}". Try another source.')
    if int(response.headers.get("Content-Length", 0)) > LARGEST:
        raise too_large
    data = bytearray()
    async for chunk in response.aiter_raw():
        data += chunk
        if len(data) > LARGEST:
            raise too_large
    if encoding in ("", "identity"):
        return bytes(data)
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)  # with either header
    unpacked = unpacker.decompress(data, LARGEST + 1)
    if len(unpacked) > LARGEST:
        raise too_large
    if not unpacker.eof or unpacker.unused_data.strip(b"\0\r\n"):
        raise ToolException("The page's compression is damaged. Try another source.")
    return unpacked


class _Guard(httpx.AsyncHTTPTransport):
    """Looks a host up once, and connects to what it has checked."""

    def __init__(self, allowed: Collection[str]) -> None:
        # Connections are pooled by address, so a kept one could skip the next host's certificate check.
        super().__init__(limits=httpx.Limits(max_keepalive_connections=0))
        self._allowed = allowed

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        *others, last = await self._vetted(request.url)
        for address in others:
            with contextlib.suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await self._send_to(address, request)
        return await self._send_to(last, request)

    async def _vetted(self, url: httpx.URL) -> list[str]:
        if url.scheme not in ("http", "https") or not url.host or not 0 < (url.port or 1) < 65536:
            raise ToolException("Only http and https addresses are read. Give one as https://HOST/PATH.")
        if url.userinfo:
            raise ToolException("An address with a user name or password is not read. Leave them out.")
        host, port = url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80)
        # asyncio.run would wait past the deadline for a look-up in its own threads.
        found = await asyncio.wrap_future(
            spawn(lambda: socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        )
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        if not may_reach(host, port, addresses, self._allowed):
            raise ToolException(
                f"{host} is not a public address. It is read only if the user names it in CONVENER_ALLOW_HOSTS."
            )
        return addresses

    async def _send_to(self, address: str, request: httpx.Request) -> httpx.Response:
        extensions = {**request.extensions, "sni_hostname": request.url.raw_host.decode()}
        url = request.url.copy_with(host=address)
        return await super().handle_async_request(
            httpx.Request("GET", url, headers=request.headers, extensions=extensions)
        )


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
