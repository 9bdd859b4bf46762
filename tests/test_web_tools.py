"""Search and pages, against servers on this machine. Any other address is only classified."""

import contextlib
import datetime
import gzip
import json
import os
import socket
import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from convener.services.tools import download, pages, web, web_tools
from convener.services.tools.download import is_public, may_reach
from convener.state.errors import InputError
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519
from ddgs.exceptions import DDGSException, TimeoutException
from langchain_core.tools import ToolException

from samples import pdf

ARTICLE = f"""<!doctype html><html><head><title>Halls
to let</title><script>spy()</script></head><body><nav><a href="/">Home</a> <a href="/in">Sign in</a></nav>
<article><h1>Halls</h1><p>{"The café in Hall K-47 is open all day, and its rooms are quiet. " * 6}</p>
<table><tr><th>Hall</th><th>Price</th></tr><tr><td>K-47</td><td>900</td></tr></table></article></body></html>"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        with contextlib.suppress(OSError):
            for chunk in self.server.pages[urlsplit(self.path).path]:
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.requests, self.connections = {}, [], 0

    def verify_request(self, *_):
        self.connections += 1
        return True

    def url(self, path="/", host="127.0.0.1"):
        return f"http://{host}:{self.server_port}{path}"

    def add(self, body=b"", kind="text/plain", path="/", status=200, **headers):
        fields = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
        head = f"HTTP/1.0 {status} X\r\nContent-Type: {kind}\r\n{fields}\r\n"
        self.pages[path] = [head.encode(), body.encode() if isinstance(body, str) else body]
        return self.url(path)


@pytest.fixture
def sites():
    with contextlib.ExitStack() as running:

        def start(tls=None):
            site = running.enter_context(Site())
            if tls:
                site.socket = tls.wrap_socket(site.socket, server_side=True)
            threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
            running.callback(site.shutdown)
            return site

        yield start


@pytest.fixture
def site(sites):
    return sites()


@pytest.fixture(autouse=True)
def lookups(monkeypatch):
    """No name is really looked up: each is this machine, but for one that does not exist."""
    asked = []

    def resolve(host, port, *_, **__):
        asked.append(host)
        if host == "nowhere.test":
            raise socket.gaierror("Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return asked


def opened(url, allow="127.0.0.1"):
    os.environ["CONVENER_ALLOW_HOSTS"] = allow
    return web_tools()[1].invoke({"type": "tool_call", "id": "1", "name": "read_page", "args": {"url": url}})


def read(url, allow="127.0.0.1"):
    message = opened(url, allow)
    return message.content.partition("\nLinks")[0], message.artifact["documents"]


def refusal(url, allow="127.0.0.1"):
    with pytest.raises(ToolException) as caught:
        read(url, allow)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_a_page_gives_its_main_text_and_tables_under_the_address_asked_for(site):
    final = site.add(gzip.compress(ARTICLE.encode()), "text/html", "/halls", Content_Encoding="gzip")
    account, (document,) = read(url := site.add(status=302, Location="/halls", Set_Cookie="seen=1"))
    text = document.pop("text")
    assert document == {"name": url} and site.requests[1].headers["Cookie"] == "seen=1"
    assert account == f'Read "Halls to let" ({len(text)} characters), redirected to {final}.'
    assert "# Halls" in text and "café" in text and "| K-47 | 900 |" in text
    assert "Sign in" not in text and "spy" not in text


def test_a_pages_links_are_absolute_and_those_of_its_text_come_first(site):
    targets = [
        "prices?a=1&amp;b=2#top",
        "//other.test/a b",
        "#top",
        "mailto:a@b.test",
        "http://[oops",
        "prices?a=1&b=2",
    ]
    anchors = "".join(f'<a href="{target}">Link\n{at}</a>' for at, target in enumerate(targets))
    site.add(ARTICLE.replace("</article>", f"{anchors}</article>"), "text/html", "/halls/all")
    message = opened(site.add(status=302, Location="/halls/all", path="/old"))
    prices = site.url("/halls/prices?a=1&b=2")
    assert message.artifact["links"] == [prices, "http://other.test/a%20b", site.url("/"), site.url("/in")]
    assert message.content.splitlines()[1:3] == ["Links (4 of 4):", f"{prices} Link 0"]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (
            ARTICLE.replace("<head>", '<head><base href="http://a.test/b/">').replace('"/"', '"c"'),
            "text/html",
        ),
        ("See (http://a.test/b/c).", "text/plain"),
        ('{"next": "http://a.test/b/c"}', "application/json"),
        (pdf(["See http://a.test/b/c."]), "application/pdf"),
    ],
    ids=["base", "text", "json", "pdf"],
)
def test_each_kind_of_page_gives_its_links(site, body, kind):
    assert opened(site.add(body, kind)).artifact["links"][0] == "http://a.test/b/c"


def test_a_page_of_links_alone_lists_what_fits_and_keeps_all(site):
    items = "".join(f'<li><a href="/hall/{n}">Hall {n}</a></li>' for n in range(1000))
    message = opened(site.add(f"<html><body><ul>{items}</ul></body></html>", "text/html"))
    assert message.artifact["links"] == [site.url(f"/hall/{n}") for n in range(1000)]
    assert f"{site.url('/hall/100')} Hall 100\n" in message.content and " of 1000):" in message.content
    assert len(message.content) < 9000


@pytest.mark.parametrize("kind", ["application/pdf", "application/octet-stream"])
def test_a_pdf_keeps_its_pages(site, kind):
    _, documents = read(url := site.add(pdf(["First", "Parking costs nine euros"]), kind))
    assert [{**document, "text": document["text"].strip()} for document in documents] == [
        {"name": url, "page": 1, "text": "First"},
        {"name": url, "page": 2, "text": "Parking costs nine euros"},
    ]


@pytest.mark.parametrize(
    ("body", "kind", "text"),
    [
        ('{"a": "<b>é</b>"}', "application/ld+json", '{"a": "<b>é</b>"}'),
        ("a,b\n1,2", "", "a,b\n1,2"),
        ("会場".encode("shift_jis"), "text/plain; charset=Shift_JIS", "会場"),
        ("café", "text/plain; charset=ISO-8859-1", "café"),
        ("café", "text/plain; charset=nonesuch", "café"),
        ("<p>Hall K-47 is free.</p>", "text/html", "Hall K-47 is free."),
        (
            '<html><meta charset="euc-kr"><p>서울 회의장</p></html>'.encode("euc-kr"),
            "text/html",
            "서울 회의장",
        ),
    ],
)
def test_text_is_read_in_its_encoding(site, body, kind, text):
    assert read(site.add(body, kind))[1][0]["text"] == text


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ({"status": 404}, "404 Not Found"),
        ({"body": "<html><body><div></div><script>app()</script></body></html>", "kind": "text/html"}, "no main text"),
        ({"body": b"\x89PNG", "kind": "image/png"}, "image/png"),
        ({"body": "%PDF-1.4 broken", "kind": "application/pdf"}, "could not be read"),
        ({"body": "half", "Content_Length": 100}, "could not be fetched"),
        ({"body": gzip.compress(b"half a page")[:-9], "Content_Encoding": "gzip"}, "damaged"),
        ({"body": "x", "Content_Encoding": "gzip, gzip"}, "packed"),
        ({"Content_Length": 10**9}, "larger than"),
        ({"body": "x" * 2001}, "larger than"),
        ({"body": gzip.compress(b"x" * 10**6), "Content_Encoding": "gzip"}, "larger than"),
        ({"status": 302, "Location": "/"}, "redirects more than 5"),
    ],
)  # fmt: skip
def test_a_page_that_cannot_be_read_gives_the_reason(site, monkeypatch, page, reason):
    monkeypatch.setattr(download, "LARGEST", 2000)
    assert reason in refusal(site.add(**page))


def test_a_long_text_is_cut_and_that_is_said(site, monkeypatch):
    monkeypatch.setattr(pages, "LONGEST_TEXT", 8)
    account, documents = read(site.add(pdf(["First", "Second", "Third"]), "application/pdf"))
    assert [document["text"] for document in documents] == ["First", "Sec"] and "left out" in account


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nSlow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_slow_drip_of_headers_or_body_is_given_up(site, monkeypatch, start):
    def drip():
        yield start
        for _ in range(200):
            time.sleep(0.05)
            yield b"x"

    monkeypatch.setattr(download, "SECONDS", 0.4)
    site.pages["/"] = drip()
    assert "did not arrive in 0.4 seconds" in refusal(site.url())


@pytest.mark.parametrize("host", ["127.0.0.1", "inside.test", "[::ffff:127.0.0.1]"])
def test_a_private_host_is_never_connected_to_even_by_a_redirect(sites, host):
    outer, inner = sites(), sites()
    outer.add(status=307, Location=inner.url(host=host))
    for url in (inner.url(host=host), outer.url(host="outside.test")):
        assert "CONVENER_ALLOW_HOSTS" in refusal(url, allow="outside.test")
    assert (outer.connections, inner.connections) == (1, 0)


@pytest.mark.parametrize("form", ["ftp://{}/", "http://ann:sesame@{}/", "file:///notes.txt"])
def test_other_schemes_and_credentials_are_refused_even_in_a_redirect(sites, form):
    outer, inner = sites(), sites()
    target = form.format(f"127.0.0.1:{inner.server_port}")
    for url in (target, outer.add(status=302, Location=target)):
        assert "read" in (reason := refusal(url)) and "sesame" not in reason
    assert inner.connections == 0


@pytest.mark.parametrize(
    "url", ["", "halls", "http://", "http://[oops", "http://nowhere.test/", "http://a.test:99999/"]
)
def test_a_bad_address_is_refused_in_a_line(url):
    assert "address" in refusal(url)


def test_a_host_is_looked_up_once_and_no_proxy_is_used(sites, lookups):
    site, proxy = sites(), sites()
    os.environ |= dict.fromkeys(["http_proxy", "HTTP_PROXY", "ALL_PROXY"], proxy.url())
    site.add("Hello")
    assert read(site.url(host="wiki.test"), allow="other.test, Wiki.Test")[1][0]["text"] == "Hello"
    assert (lookups, proxy.connections) == (["wiki.test"], 0)
    assert site.requests[0].headers["Host"] == f"wiki.test:{site.server_port}"


def test_a_certificate_is_checked_against_the_name_and_not_the_address(sites):
    key, now, day = ed25519.Ed25519PrivateKey.generate(), datetime.datetime.now(), datetime.timedelta(2)
    name = x509.Name.from_rfc4514_string("CN=wiki.test")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("wiki.test")]), False)
    pem = serialization.Encoding.PEM
    Path("site.pem").write_bytes(
        certificate.sign(key, None).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("site.pem")
    os.environ["SSL_CERT_FILE"] = "site.pem"
    site = sites(tls)
    site.add("Hello")
    assert read(f"https://wiki.test:{site.server_port}/", "wiki.test")[1][0]["text"] == "Hello"
    assert "certificate" in refusal(f"https://other.test:{site.server_port}/", "other.test")


def test_only_public_addresses_are_called_public():
    private = """0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.2 168.63.129.16 169.254.1.1 172.16.0.1 192.0.0.192
        192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fec0::1 fd00::1 ff0e::1
        2001:db8::1 ::ffff:10.0.0.1 ::ffff:100.64.0.1 ::ffff:0:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1
        64:ff9b:1::1 2002:a00:1::1 2001:0:808:808::f5ff:fffe 2600::5efe:10.0.0.1"""
    public = "8.8.8.8 172.32.0.1 2600::1 ::ffff:8.8.8.8 64:ff9b::8.8.8.8"
    assert [address for address in f"{private} {public}".split() if is_public(address)] == public.split()


def test_one_private_address_refuses_a_host_unless_it_is_named():
    mixed = ["8.8.8.8", "10.0.0.1"]
    assert may_reach("wiki.test", 80, mixed[:1], [])
    assert not may_reach("wiki.test", 80, mixed, ["test", "10.0.0.1", "wiki.test:81"])
    assert may_reach("Wiki.test.", 80, mixed, ["wiki.test:80"])
    assert may_reach("::1", 80, ["::1"], ["[::1]"])


def searched(query="halls"):
    return web_tools()[0].invoke(
        {"type": "tool_call", "id": "1", "name": "web_search", "args": {"query": query}}
    )


def failure():
    """The cause, which the model and the user are both told."""
    message = searched()
    problem = message.content.partition(" That does not")[0]
    assert message.status == "error" and message.artifact["warning"].startswith(problem)
    return problem


def test_searxng_gives_plain_lines_in_any_language(site):
    hit = {"title": "Halls", "content": "K-47\nis free", "url": site.url("/a")}
    os.environ["SEARX_HOST"] = site.add(json.dumps({"results": [hit, {**hit, "content": None}]}))
    assert searched("회의장").content == f"Halls\n{hit['url']}\nK-47 is free\n\nHalls\n{hit['url']}"
    assert parse_qs(urlsplit(site.requests[0].path).query) == {"q": ["회의장"], "format": ["json"]}
    site.add('{"results": [], "unresponsive_engines": []}')
    assert (searched().content, searched().artifact) == ("No results. Try other words.", None)


def test_a_refusal_of_searxng_or_its_engines_is_a_failure_and_a_warning(site):
    os.environ["SEARX_HOST"] = site.add("Forbidden\nhere", status=403)
    assert "error: Forbidden here" in failure()
    refused = {"results": [], "unresponsive_engines": [["brave", "too many requests"]]}
    site.add(json.dumps(refused))
    assert "brave: too many requests" in failure()
    site.add(json.dumps(refused | {"results": [{"title": "Halls", "url": site.url()}]}))
    message = searched()
    assert message.status == "success" and message.content.startswith("Halls")
    assert "in part (brave" in message.artifact["warning"]


def test_a_silent_searxng_is_given_up(site, monkeypatch):
    monkeypatch.setattr(web, "SEARCH_SECONDS", 0.1)
    site.pages["/"] = (time.sleep(1) or b"" for _ in "1")
    os.environ["SEARX_HOST"] = site.url()
    assert "no answer" in failure()


def test_ddgs_has_time_to_answer_and_its_silence_is_not_taken_for_no_results(monkeypatch):
    hit = {"title": "Halls", "href": "https://halls.test/", "body": "Free"}
    answers = [[hit], DDGSException("No results found."), TimeoutException("timed out")]

    class Client:
        def __init__(self, timeout):
            assert timeout == 20

        def text(self, query, region, max_results):
            assert (query, region) == ("halls", "us-en")
            if isinstance(answer := answers.pop(0), Exception):
                raise answer
            return answer

    monkeypatch.setattr("ddgs.DDGS", Client)
    assert searched().content == "Halls\nhttps://halls.test/\nFree"
    assert "refuse" in failure()
    assert "timed out" in failure()


def test_the_extra_is_needed_only_without_searxng(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "ddgs", None)
    with pytest.raises(InputError, match=r'extra "web".*install.*ddgs'):
        web_tools()
    os.environ["SEARX_HOST"] = site.url()
    assert [tool.name for tool in web_tools()] == ["web_search", "read_page"]
