"""Everything that leans on the insides of Streamlit and its web server. tests/test_internals.py fails if they move."""

import io
from collections.abc import Callable, Iterable
from functools import cache
from secrets import token_bytes
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import IO, Any, cast
from weakref import WeakSet, finalize

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send
from streamlit import config, runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.typing import UploadedFile

from facecr_core.evaluation.cost import MB

PIECE = MB
SMALL_FILES = 8 * MB  # that may wait in memory, in all
MOST_WAITING, MOST_WAITING_UPLOADS = 500, 10  # files on disk, and their size in whole uploads


def _context() -> Any:
    return get_script_run_ctx()


def session_id() -> str:
    return _context().session_id


def is_connected(session: str) -> bool:
    return runtime.exists() and runtime.get_instance().is_active_session(session)


def lasting_state() -> dict[str, Any]:
    """The session's state without its buttons and other passing widgets. It works in a script that is being stopped."""
    state = _context().session_state._state
    widgets = {key: state._key_id_mapper.get_id_from_key(key) for key in state.filtered_state}
    return {key: state[key] for key, widget in widgets.items() if not widget or state._persist_tracker.scope_of(widget)}


class Waiting:
    """A file on its way in or out. If large, it is in a temporary file without a name, which goes when this does."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._lock, self.size = file, Lock(), size
        finalize(self, file.close)

    def read(self, start: int = 0, size: int = -1) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


class _StandIn(bytes):
    """What Streamlit holds in place of a file's bytes."""

    waiting: Waiting


def _stand_in(file: IO[bytes], size: int) -> _StandIn:
    stand_in = _StandIn(token_bytes())  # a download's address comes from its content
    stand_in.waiting = Waiting(file, size)
    return stand_in


def to_send(write: Callable[[IO[bytes]], object]) -> bytes:
    """What to give a download button, so that a large file is not in memory, however slowly it is fetched."""
    file = SpooledTemporaryFile(PIECE)  # noqa: SIM115
    write(file)
    stand_in = _stand_in(file, file.seek(0, io.SEEK_END))
    return stand_in if stand_in.waiting.size > PIECE else stand_in.waiting.read()


def arrived(files: Iterable[UploadedFile]) -> list[Waiting]:
    """In the order given."""
    context = _context()
    records = context.uploaded_file_mgr.get_files(context.session_id, [file.file_id for file in files])
    return [
        data.waiting if isinstance(data, _StandIn) else Waiting(io.BytesIO(data), len(data))
        for data in (record.data for record in records)
    ]


def discard(files: Iterable[UploadedFile]) -> None:
    """Streamlit would keep them until the visitor has long gone, even after their widget has."""
    context = _context()
    for file in files:
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def limit_uploads(megabytes: int) -> None:
    config.set_option("server.maxUploadSize", megabytes)


@cache
def spare_memory_in_transit() -> None:
    """Left alone, the web server reads each upload into memory as it arrives, and sends each download from memory."""
    read, respond, waiting = UploadFile.read, Response.__call__, WeakSet[Waiting]()

    async def leave_on_disk(upload: Any, size: int = -1) -> bytes:
        in_memory = cast(Any, runtime.get_instance().uploaded_file_mgr)._total_bytes
        if size != -1 or (upload.size <= PIECE and in_memory <= SMALL_FILES):
            return await read(upload, size)
        most = MOST_WAITING_UPLOADS * config.get_option("server.maxUploadSize") * MB
        if len(waiting) >= MOST_WAITING or upload.size + sum(each.size for each in waiting) > most:
            raise HTTPException(503, "Too many uploads are waiting")
        upload.file.rollover()
        stand_in, upload.file = _stand_in(upload.file, upload.size), io.BytesIO()  # the caller closes this one
        waiting.add(stand_in.waiting)
        return stand_in

    async def send_from_disk(response: Response, scope: Scope, receive: Receive, send: Send) -> None:
        if not isinstance(response.body, _StandIn):
            return await respond(response, scope, receive, send)
        file = response.body.waiting
        pieces = (file.read(start, PIECE) for start in range(0, file.size, PIECE))
        headers = {"content-length": str(file.size), "content-encoding": "identity", "accept-ranges": "none"}
        return await StreamingResponse(pieces, headers={**response.headers, **headers})(scope, receive, send)

    UploadFile.read, Response.__call__ = leave_on_disk, send_from_disk  # type: ignore[method-assign, assignment]
