"""Reading a request's body, with a limit that holds while it streams."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.requests import ClientDisconnect
from starlette.types import Message

from hn_server.web.site import Site
from hn_tournaments.league import serving

# Room for a form's own headers and its short fields.
FORM_BYTES = 4096
SILENT_SECONDS = 60


@asynccontextmanager
async def read_form(
    request: Request, max_bytes: int = 0, too_large: Exception | None = None
) -> AsyncIterator[FormData]:
    """A form whose file, if it has one, is of about `max_bytes` at most."""
    room = max_bytes + FORM_BYTES
    too_large = too_large or HTTPException(413, "That form is too large.")
    if int(request.headers.get("Content-Length", 0)) > room:
        raise too_large

    async def receive() -> Message:
        nonlocal room
        async with asyncio.timeout(SILENT_SECONDS):
            message = await request.receive()
        room -= len(message.get("body", b""))
        if room < 0:
            raise too_large
        return message

    try:
        async with Request(request.scope, receive).form(max_files=1, max_fields=10) as form:
            yield form
    except (ClientDisconnect, TimeoutError):
        raise HTTPException(408, "The upload stopped part way, and was not kept.") from None


async def receive_upload(
    site: Site, request: Request, author: int, trial: bool = False
) -> serving.Upload:
    """Put the form's `file` in the league's queue. It is safely on disk when this returns."""
    async with site.upload_turns[author]:
        permit = await run_in_threadpool(serving.permit_upload, site.league, author, trial=trial)
        with serving.refusing_when_full():
            async with read_form(request, permit.max_bytes, permit.too_large()) as form:
                file = form.get("file")
                if not isinstance(file, UploadFile) or not file.filename:
                    raise HTTPException(400, "Send your bot as the multipart field `file`.")
                return await run_in_threadpool(_hand_over, permit, file)


def _hand_over(permit: serving.Permit, file: UploadFile) -> serving.Upload:
    with tempfile.TemporaryDirectory(dir=permit.league.arrivals()) as folder:
        path = Path(folder, "upload")
        with path.open("wb") as copy:
            shutil.copyfileobj(file.file, copy)
        return permit.receive(file.filename or "", path)
