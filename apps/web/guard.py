"""Who gets in. Any page in the user's browser can send requests to loopback, so loopback alone is no guard."""

import secrets
from dataclasses import dataclass, field

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "convener"
# The grid writes its own style sheets, with the nonce. Its icons and the charts are data: images.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{}'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass
class Guard:
    """The link holds the token, and leaves it in a cookie for the requests that follow.

    A browser sends a cookie to every port of a host. So the cookie is for `home` alone, a path that no other
    server can guess. The link does not name that path, as other users can read a browser's command line.
    """

    app: ASGIApp
    port: int
    token: str
    home: str = field(default_factory=lambda: f"/{secrets.token_hex(16)}")
    _tickets: set[str] = field(default_factory=set)

    def link(self, token: str) -> str:
        return f"http://127.0.0.1:{self.port}/?token={token}"

    def ticket(self) -> str:
        """A token that works once, for a browser's command line, which other users can read."""
        self._tickets.add(ticket := secrets.token_urlsafe(24))
        return ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        given = request.query_params.get("token", "")
        by_link = given in self._tickets or self._is_token(given)
        self._tickets.discard(given)
        refusal = self._refusal(request, by_link)
        scope["nonce"], scope["root_path"] = secrets.token_hex(16), self.home

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS | {"Content-Security-Policy": POLICY.format(scope["nonce"])})
                if by_link and not refusal:
                    headers["Set-Cookie"] = (
                        f"{COOKIE}={self.token}; Path={self.home}; HttpOnly; SameSite=Strict"
                    )
            await send(message)

        await (PlainTextResponse(refusal, 403) if refusal else self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection, by_link: bool) -> str | None:
        headers, port = request.headers, "" if self.port == 80 else f":{self.port}"
        if (host := headers.get("host")) not in (f"127.0.0.1{port}", f"localhost{port}"):
            return f"This app answers only at 127.0.0.1{port}."
        # A browser names no origin for an image or a link, but it does say that another site asked.
        is_foreign = not by_link and headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if is_foreign or headers.get("origin", f"http://{host}") != f"http://{host}":
            return "This app answers only its own page."
        if not (by_link or self._is_token(request.cookies.get(COOKIE, ""))):
            return "Open the link that convener ui printed when it started. It holds the token."
        return None

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), self.token.encode())
