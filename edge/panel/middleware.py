"""Host, cross-site and size checks on requests, and security headers on responses."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edge.common.config.schema import Config

_MAX_UPLOAD_BYTES = {"/preview": 50_000_000, "/model/install": 100_000_000}
# Forms are parsed in memory, and the login form needs no authentication.
_MAX_FORM_BYTES = 500_000

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache, private",
}


class SecurityMiddleware:
    """Rejects unsafe requests before they reach authentication or a route."""

    def __init__(self, app: ASGIApp, config: Config) -> None:
        self._app = app
        self._config = config
        self._allowed_hosts = {"localhost", *config.panel.names}
        if config.panel.needs_password:
            hostname = socket.gethostname().lower()
            self._allowed_hosts |= {hostname, f"{hostname}.local"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        error_response = self._check_request(Request(scope)) if scope["type"] == "http" else None
        await (error_response or self._app)(scope, receive, send_with_headers)

    def _check_request(self, request: Request) -> Response | None:
        """Return an error response if `request` must be rejected, and otherwise None."""
        headers, path = request.headers, request.scope["path"]
        # Prevents DNS rebinding, by which another site's name resolves to this box.
        if not self._is_allowed_host(headers.get("host", "")):
            return PlainTextResponse("To use this name for the box, add it to panel.names.", 421)
        if request.method not in ("GET", "HEAD"):
            if _is_cross_site(headers):
                return PlainTextResponse("Only the panel's own pages can change anything.", 403)
            max_bytes = _MAX_UPLOAD_BYTES.get(path, _MAX_FORM_BYTES)
            if not _is_body_within_limit(headers, max_bytes):
                return PlainTextResponse(f"Send at most {max_bytes:,} bytes.", 413)
        return None

    def _is_allowed_host(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._allowed_hosts or ip_address(name) is not None
        except ValueError:
            return False


def _is_cross_site(headers: Headers) -> bool:
    """Detect a cross-site request (CSRF). Only non-browser clients omit both headers."""
    own_origins = (f"http://{headers['host']}", f"https://{headers['host']}")
    fetch_site = headers.get("sec-fetch-site", "same-origin")
    return (
        fetch_site not in ("same-origin", "none")
        or headers.get("origin", own_origins[0]) not in own_origins
    )


def _is_body_within_limit(headers: Headers, max_bytes: int) -> bool:
    """Check Content-Length against `max_bytes`. A chunked body is unbounded, so it fails."""
    length = int(headers.get("content-length", 0))
    return length <= max_bytes and "transfer-encoding" not in headers
