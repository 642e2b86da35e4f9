"""What every request passes before its body is read."""

import asyncio

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from newsfuse.serving import limits
from newsfuse.serving.access import Access

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Gate:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access
        self._in_progress = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        max_bytes = limits.TABLE_BYTES if scope["path"] == "/queues" else limits.REQUEST_BYTES
        try:
            self._admit(scope["path"], Headers(scope=scope), max_bytes)
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await response(scope, receive, send_with_headers)
        self._in_progress += 1
        try:
            has_body = scope["method"] not in ("GET", "HEAD")
            await self.app(scope, _bounded(receive, max_bytes) if has_body else receive, send_with_headers)
        finally:
            self._in_progress -= 1

    def _admit(self, path: str, headers: Headers, max_bytes: int) -> None:
        self.access.check_caller(headers)
        if path != "/" and not path.startswith("/page/"):  # The page holds no data, and asks for the token itself.
            self.access.check_token(headers)
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > max_bytes:
            raise _too_large(max_bytes)
        if self._in_progress >= limits.REQUESTS_AT_ONCE and path != "/health":
            message = f"{limits.REQUESTS_AT_ONCE} requests are waiting already. Try again shortly"
            raise HTTPException(429, message, {"Retry-After": "1"})


def _bounded(receive: Receive, max_bytes: int) -> Receive:
    """For a body that does not state its length, or that stalls."""
    received = 0

    async def receive_some() -> Message:
        nonlocal received
        try:
            async with asyncio.timeout(limits.SILENT_SECONDS):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, f"nothing arrived for {limits.SILENT_SECONDS} seconds") from None
        received += len(message.get("body", b""))
        if received > max_bytes:
            raise _too_large(max_bytes)
        return message

    return receive_some


def _too_large(max_bytes: int) -> HTTPException:
    return HTTPException(413, f"this request may hold at most {max_bytes >> 20:,} MB")
