"""The panel's routes. A GET renders a page from a PageContext, and a POST submits a command."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlunsplit

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import URL, UploadFile
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from edge.common.types.errors import UnavailableError, UserError
from edge.engine.store.database import open_snapshot
from edge.features.herd.store import get_last_record_number
from edge.panel import forms
from edge.panel.cameras.collected_images import CollectedImageSource
from edge.panel.cameras.labelling import create_labelling_routes
from edge.panel.cameras.model_routes import create_model_routes
from edge.panel.cameras.pages import build_camera_page, build_cameras_page
from edge.panel.cameras.routes import create_camera_routes
from edge.panel.context import LANGUAGE_COOKIE, Page, PageContext, PanelContext, Query
from edge.panel.forms import Form, FormAction
from edge.panel.login import MAX_COOKIE_AGE_S, AuthenticationMiddleware, LoginHandler, log_out
from edge.panel.middleware import SecurityMiddleware
from edge.panel.pages.animal import build_animal_page
from edge.panel.pages.animals import build_animals_page
from edge.panel.pages.box import build_box_page
from edge.panel.pages.images import serve_stored_image
from edge.panel.pages.imports import PendingImports, build_preview_page
from edge.panel.pages.layout import build_layout_variables, compute_revision
from edge.panel.pages.network import build_network_page
from edge.panel.pages.records import build_event_page, build_records_page
from edge.panel.pages.today import build_batch_page, build_today_page
from edge.panel.translations import FormError
from edge.panel.undo import SubmittedEntries

PageBuilder = Callable[[PageContext, Query], Page]

_ENTRY_PARAMETER = "entry"

PAGES: dict[str, PageBuilder] = {
    "/": build_today_page,
    "/batch": build_batch_page,
    "/animals": build_animals_page,
    "/animal": build_animal_page,
    "/records": build_records_page,
    "/event": build_event_page,
    "/network": build_network_page,
    "/cameras": build_cameras_page,
    "/camera": build_camera_page,
    "/box": build_box_page,
}


def create_panel_app(panel_context: PanelContext) -> ASGIApp:
    """Create the Starlette app, wrapped in the security and authentication middleware."""
    handlers, login = _Handlers(panel_context), LoginHandler(panel_context)
    form_parsers = {
        "/answer": forms.parse_answer_form,
        "/answers": forms.parse_batch_form,
        "/withdraw": forms.parse_withdraw_form,
        "/record": forms.parse_record_form,
        "/wean": forms.parse_weaning_form,
        "/import": handlers.pending_imports.confirm_import,
    }
    # A large farm's list is half a megabyte of repetitive markup, and a barn's Wi-Fi is slow.
    compression = Middleware(GZipMiddleware, minimum_size=10_000, compresslevel=1)
    routes = [
        *(
            Route(path, partial(handlers.serve_page, page), middleware=[compression])
            for path, page in PAGES.items()
        ),
        *(
            Route(path, partial(handlers.handle_form, parse_form), methods=["POST"])
            for path, parse_form in form_parsers.items()
        ),
        Route("/preview", handlers.handle_upload, methods=["POST"]),
        *create_camera_routes(panel_context),
        create_labelling_routes(
            panel_context, CollectedImageSource(panel_context.config.data_dir), "/cameras"
        ),
        create_model_routes(panel_context),
        Route("/vulva.jpg", partial(serve_stored_image, panel_context)),
        Route("/revision", handlers.serve_revision),
        Route("/language", _handle_language, methods=["POST"]),
        Route("/login", login.render_form),
        Route("/login", partial(_handle_login, login), methods=["POST"]),
        Route("/logout", log_out, methods=["POST"]),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    exception_handlers = dict.fromkeys(
        (UserError, UnavailableError, HTTPException), handlers.render_error
    )
    app = Starlette(routes=routes, exception_handlers=exception_handlers)
    return SecurityMiddleware(
        AuthenticationMiddleware(app, panel_context.config), panel_context.config
    )


class _Handlers:
    """The request handlers that share state."""

    def __init__(self, panel_context: PanelContext) -> None:
        self._panel_context = panel_context
        self._entries = SubmittedEntries()
        # Forms are applied one at a time, so that no entry includes another form's records.
        self._submit_lock = threading.Lock()
        self.pending_imports = PendingImports(panel_context)

    def serve_page(self, build_page: PageBuilder, request: Request) -> Response:
        with self._panel_context.open_page_context(request) as context:
            html = self._panel_context.render_page(
                build_page(context, request.query_params),
                context.translator,
                page_context=context,
                own_entry=self._entries.find_entry(request.query_params.get(_ENTRY_PARAMETER, "")),
                **build_layout_variables(context),
            )
        return HTMLResponse(html)

    def serve_revision(self, request: Request) -> Response:
        with self._panel_context.open_page_context(request) as context:
            return PlainTextResponse(compute_revision(context))

    async def handle_form(
        self, parse_form: Callable[[PanelContext, Form], FormAction], request: Request
    ) -> Response:
        """Parse the form into commands, submit them, and redirect to a page that offers Undo."""
        form = await _read_form_fields(request)
        action = await run_in_threadpool(parse_form, self._panel_context, form)
        if action.questions and "confirmed" not in form:
            variables = {"questions": action.questions, "form": form, "path": request.url.path}
            page = Page("question.html", {**variables, "back_url": _get_referer_url(request)})
            translator = self._panel_context.create_translator(request)
            return HTMLResponse(self._panel_context.render_page(page, translator), 409)
        token = await run_in_threadpool(self._submit_commands, action)
        url = URL(action.redirect_url or _get_referer_url(request))
        if self._entries.find_entry(token):
            url = url.include_query_params(**{_ENTRY_PARAMETER: token})
        return RedirectResponse(url, 303)

    async def handle_upload(self, request: Request) -> Response:
        """Read a new upload, or an earlier one with new meanings, and render its preview."""
        imports = self.pending_imports
        async with request.form(max_files=1) as form:
            file, fields = form.get("list"), {name: str(value) for name, value in form.items()}
            if "id" in fields:
                upload = await run_in_threadpool(imports.remap_upload, fields)
            elif isinstance(file, UploadFile) and (file_name := file.filename):
                upload = await run_in_threadpool(imports.add_upload, file_name, file.file, fields)
            else:
                raise FormError("mistake.no_file")
        return await run_in_threadpool(
            self.serve_page, lambda context, _query: build_preview_page(context, upload), request
        )

    def render_error(self, request: Request, error: Exception) -> Response:
        translator = self._panel_context.create_translator(request)
        status_code = 503 if isinstance(error, UnavailableError) else 400
        text = translator.format_error(error)
        if isinstance(error, HTTPException):
            status_code = error.status_code
            text = translator("mistake.no_page") if status_code == 404 else error.detail
        page = Page("error.html", {"text": text})
        return HTMLResponse(self._panel_context.render_page(page, translator), status_code)

    def _submit_commands(self, action: FormAction) -> str:
        """Submit the commands of `action`, and return the token of their undo entry.

        Raises UserError if any is rejected. The others are applied regardless.
        """
        data_dir, token = self._panel_context.config.data_dir, action.commands[0].id
        submit_command = self._panel_context.submit_command
        with self._submit_lock:
            with open_snapshot(data_dir) as db:
                record_number = get_last_record_number(db)
            responses = [submit_command(command) for command in action.commands]
            if action.animals:
                with open_snapshot(data_dir) as db:
                    self._entries.add_entry(token, db, record_number, action.animals)
        errors = [str(response.error) for response in responses if not response.ok]
        if errors and len(errors) < len(responses):
            raise FormError("mistake.partly_saved", n=len(errors), text=errors[0])
        if errors:
            raise UserError(errors[0])
        return token


async def _handle_login(login: LoginHandler, request: Request) -> Response:
    entered_password = (await _read_form_fields(request)).get("password", "")
    next_url = _to_page_url(request.query_params.get("next", ""))
    return await run_in_threadpool(login.authenticate_request, request, entered_password, next_url)


async def _handle_language(request: Request) -> Response:
    language = (await _read_form_fields(request)).get("language", "")
    response = RedirectResponse(_get_referer_url(request), 303)
    response.set_cookie(LANGUAGE_COOKIE, quote(language[:40]), MAX_COOKIE_AGE_S, httponly=True)
    return response


async def _read_form_fields(request: Request) -> dict[str, str]:
    async with request.form(max_files=0) as form:
        return {name: str(value) for name, value in form.items()}


def _get_referer_url(request: Request) -> str:
    return _to_page_url(request.headers.get("referer", ""))


def _to_page_url(url: str) -> str:
    """Return the path and query of `url` if it names one of PAGES, to prevent an open redirect."""
    try:
        parsed = URL(url).remove_query_params(_ENTRY_PARAMETER)
    except ValueError:
        return "/"
    return urlunsplit(("", "", parsed.path, parsed.query, "")) if parsed.path in PAGES else "/"
