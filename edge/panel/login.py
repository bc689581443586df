"""Password login, and the signed session cookie that each browser then sends."""

import secrets
import threading
import time
from collections import deque

from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from edge.common.config.schema import Config
from edge.common.types.errors import UserError
from edge.common.types.times import DAY, MINUTE
from edge.panel.context import Page, PanelContext, build_url
from edge.panel.password import load_required_password

MAX_FAILED_LOGINS_PER_MINUTE = 10
# The longest cookie lifetime that browsers allow, since a wall screen has no keyboard.
MAX_COOKIE_AGE_S = 400 * DAY
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


class AuthenticationMiddleware:
    """Redirects requests without a valid session to /login, if the panel needs a password."""

    def __init__(self, app: ASGIApp, config: Config) -> None:
        self._app = app
        self._config = config

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_guarded = scope["type"] == "http" and not scope["path"].startswith("/static/")
        handler = self._select_handler(Request(scope)) if is_guarded else self._app
        await handler(scope, receive, send)

    def _select_handler(self, request: Request) -> ASGIApp:
        try:
            password = load_required_password(self._config)
        except UserError:
            return PlainTextResponse("Set a password with `penside panel password`.", 503)
        if password is None:
            # A proxy or tunnel on the box makes remote clients appear to be on loopback.
            if any(name in request.headers for name in _PROXY_HEADERS):
                return PlainTextResponse(
                    "Add the proxy's name to panel.names, for a password.", 403
                )
            return self._app
        # Built for each request: `penside panel password` replaces the secret from another
        # process, which must invalidate every session at once.
        return SessionMiddleware(
            self._require_session,
            secret_key=password.session_secret,
            # Browsers share cookies between the ports of one host.
            session_cookie=f"penside-{self._config.panel.port}",
            max_age=MAX_COOKIE_AGE_S,
            https_only=request.headers.get("origin", "").startswith("https:"),
        )

    async def _require_session(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_allowed = "id" in scope["session"] or scope["path"] == "/login"
        handler = self._app if is_allowed else _redirect_to_login(Request(scope))
        await handler(scope, receive, send)


def _redirect_to_login(request: Request) -> Response:
    """Redirect to /login, which afterwards returns to the requested page."""
    url = request.url
    next_url = f"{url.path}?{url.query}" if url.query else url.path
    is_page = request.method == "GET" and next_url != "/"
    return RedirectResponse(build_url("/login", next=is_page and next_url), 303)


def log_out(request: Request) -> Response:
    request.scope.get("session", {}).clear()
    return RedirectResponse("/", 303)


class LoginHandler:
    """Serves /login, and rate-limits failed attempts across all clients."""

    def __init__(self, panel_context: PanelContext) -> None:
        self._panel_context = panel_context
        self._failure_times: deque[float] = deque(maxlen=MAX_FAILED_LOGINS_PER_MINUTE)
        self._lock = threading.Lock()

    def render_form(
        self, request: Request, error_key: str | None = None, status_code: int = 200
    ) -> Response:
        """Render the login form, with the text of `error_key` in words.yaml above it."""
        page = Page(
            "login.html", {"error_key": error_key, "next_url": request.query_params.get("next")}
        )
        return HTMLResponse(
            self._panel_context.render_page(page, self._panel_context.create_translator(request)),
            status_code,
        )

    def authenticate_request(
        self, request: Request, entered_password: str, next_url: str
    ) -> Response:
        """Start a session and redirect to `next_url`, if `entered_password` is correct."""
        if password := load_required_password(self._panel_context.config):
            with self._lock:
                now = time.monotonic()
                if self._is_rate_limited(now):
                    return self.render_form(request, "mistake.too_often", 429)
                if not password.verify_password(entered_password):
                    self._failure_times.append(now)
                    return self.render_form(request, "mistake.password", 403)
            request.session["id"] = secrets.token_urlsafe()
        return RedirectResponse(next_url, 303)

    def _is_rate_limited(self, now: float) -> bool:
        is_full = len(self._failure_times) == MAX_FAILED_LOGINS_PER_MINUTE
        return is_full and now - self._failure_times[0] < MINUTE
