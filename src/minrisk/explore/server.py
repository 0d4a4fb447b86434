"""Serve the page to this machine's own browser, and to nothing else."""

import secrets
import socket
import webbrowser
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import uvicorn
from fastapi import FastAPI
from nicegui import core, ui
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from minrisk.explore.given import MAX_UPLOAD_BYTES
from minrisk.explore.page import Page, Visit
from minrisk.explore.state import State
from minrisk.inputs.values import whole
from minrisk.language import Language
from minrisk.messages import InputError

HOST = "127.0.0.1"
USUAL_PORT = 8765
# A visit holds its files in memory. One whose page is open lives on regardless.
_MOST_VISITS = 12


class LocalOnly:
    """Refuses requests from other sites' pages, and under host names that they point here."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self.app = app
        self.hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers, method = Headers(scope=scope), scope.get("method")
        own = {f"http://{host}" for host in self.hosts}
        if headers.get("host") not in self.hosts or headers.get("origin") not in {None, *own}:
            return 403, "This page answers only to itself, at 127.0.0.1."
        if headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return 403, "Open this page by its own address, not from another site."
        size = headers.get("content-length", "" if method == "POST" else "0")
        # The margin is for the upload's own wrapping.
        if not size.isdecimal() or int(size) > MAX_UPLOAD_BYTES + 2**16:
            limit = MAX_UPLOAD_BYTES >> 20
            return 413, f"An upload must state its size, and be {limit} MB at most."
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = scope["type"] != "lifespan" and self._refusal(scope)
        if not refusal:
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse(refusal[1], refusal[0])(scope, receive, send)


def _listen(port: int | None) -> socket.socket:
    if port is not None:
        whole(port, "port", 0, 65_535)
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((HOST, 0))
        raise InputError(
            "Cannot listen on port {port} ({why}).", "Choose another `port`.", port=port, why=error
        ) from None


def _route(app: FastAPI, start: State, first: Language) -> None:
    """Give each visit a secret address, so that reloading it finds the work again."""
    visits: dict[str, Visit] = {}

    @app.get("/")
    def begin() -> RedirectResponse:
        return RedirectResponse(f"/{first}/{secrets.token_urlsafe(16)}")

    def add(lang: Language, tag: Any) -> None:
        @ui.page(f"/{lang}/{{token}}", language=tag)
        def page(token: str) -> None:
            visits[token] = visits.pop(token, Visit(start))
            for old in list(visits)[:-_MOST_VISITS]:
                del visits[old]
            Page(visits[token], lang, lambda other: f"/{other}/{quote(token)}")

    add("en", "en-US")
    add("zh", "zh-CN")


def serve(
    start: State, port: int | None, lang: Language, browser: bool, announce: Callable[[str], None]
) -> None:
    """Run until Ctrl-C. With no `port`, take the usual one or any that is free."""
    listener, app = _listen(port), FastAPI(openapi_url=None)
    port = listener.getsockname()[1]
    _route(app, start, lang)
    # The page tells of an upload that was cut off, so the terminal need not.
    core.app.add_exception_handler(ClientDisconnect, lambda *_: PlainTextResponse("", 400))
    ui.run_with(app, title="minrisk", show_welcome_message=False, reconnect_timeout=60)
    announce(address := f"http://{HOST}:{port}/")
    if browser:
        webbrowser.open(address)
    config = uvicorn.Config(LocalOnly(app, port), log_level="warning", timeout_graceful_shutdown=1)
    uvicorn.Server(config).run([listener])
