"""Ending a request that is refused while its body is still coming.

Left alone, the server would read and discard such a body for ever. Cut off at once, most clients
would show a broken connection instead of the refusal. So it is read on for a while, and then cut.
"""

import asyncio
import time
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# It is cut once it has passed both, or has been silent for so long.
LINGER_SECONDS = 5.0
LINGER_BYTES = 64 << 20


def cutting_off(app: ASGIApp) -> ASGIApp:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        coming = "Transfer-Encoding" in headers or headers.get("Content-Length", "0") != "0"

        async def read() -> Message:
            nonlocal coming
            message = await receive()
            coming = message.get("more_body", False)
            return message

        async def answer(message: Message) -> None:
            if coming and message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"connection", b"close")]
            elif coming and not message.get("more_body"):
                await send({**message, "more_body": True})
                await _discard(receive)
                message = {"type": "http.response.body"}
            await send(message)

        await app(scope, read, answer)

    return wrapped


async def _discard(receive: Receive) -> None:
    room, end = LINGER_BYTES, time.monotonic() + LINGER_SECONDS
    with suppress(TimeoutError):
        while room > 0 or time.monotonic() < end:
            message = await asyncio.wait_for(receive(), LINGER_SECONDS)
            if not message.get("more_body"):
                return
            room -= len(message["body"])
