"""Shared parts of the routes that scripts call: JSON responses, and errors as plain text."""

from collections.abc import Sequence

import msgspec
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount

from edge.common.types.errors import UnavailableError, UserError
from edge.panel.context import PanelContext


def mount_api(path: str, routes: Sequence[BaseRoute], panel_context: PanelContext) -> Mount:
    def render_error(request: Request, error: Exception) -> Response:
        text = panel_context.create_translator(request).format_error(error)
        is_unavailable = isinstance(error, UnavailableError | OSError)
        return PlainTextResponse(text, 503 if is_unavailable else 400)

    errors = (UserError, UnavailableError, OSError, msgspec.DecodeError)
    return Mount(
        path, Starlette(routes=routes, exception_handlers=dict.fromkeys(errors, render_error))
    )


def to_json_response(value: object, status_code: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status_code, media_type="application/json")
