"""What the app assumes of Streamlit's insides, against its real routes. The browser tests cover the page's side."""

import asyncio
import gc
import weakref
from types import SimpleNamespace

import pytest
from streamlit import config
from streamlit.runtime.media_file_storage import MediaFileKind
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.testing.v1 import AppTest
from streamlit.web.server.starlette import starlette_routes

from facecr_app.ui import internals

LARGE = bytes(range(256)) * 10_000


def request(route, method, path, body=b"", headers=()):
    """The messages of its answer."""
    sent, coming = [], [{"type": "http.request", "body": body}]

    async def receive():
        return coming.pop() if coming else await asyncio.Future()

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": method, "path": path, "headers": list(headers), "query_string": b""}
    asyncio.run(route(scope, receive, send))
    return sent


@pytest.fixture
def upload(monkeypatch):
    files = MemoryUploadedFileManager("/upload")
    runtime = SimpleNamespace(is_active_session=bool, uploaded_file_mgr=files, session_id="session")
    monkeypatch.setattr(internals.runtime, "get_instance", lambda: runtime)
    monkeypatch.setattr(internals, "_context", lambda: runtime)
    monkeypatch.setattr(starlette_routes, "is_xsrf_enabled", lambda: False)
    internals.spare_memory_in_transit()
    (route,) = (each for each in starlette_routes.create_upload_routes(runtime, files, None) if "PUT" in each.methods)

    def put(name, data):
        body = b'--x\r\nContent-Disposition: form-data; name="f"; filename="f"\r\n\r\n' + data + b"\r\n--x--\r\n"
        kind = b"content-type", b"multipart/form-data; boundary=x"
        status = request(route, "PUT", f"/_stcore/upload_file/session/{name}", body, [kind])[0]["status"]
        return status, [SimpleNamespace(file_id=name)]

    put.in_memory = lambda: sum(len(each.data) for each in files.file_storage["session"].values())
    return put


def test_a_large_upload_waits_outside_memory_and_goes_when_discarded(upload):
    _, file = upload("large", LARGE)
    (waiting,) = internals.arrived(file)
    assert (waiting.size, waiting.read()) == (len(LARGE), LARGE) and upload.in_memory() < 100
    waiting = weakref.ref(waiting)
    internals.discard(file)
    gc.collect()
    assert waiting() is None and upload.in_memory() == 0


def test_many_small_uploads_do_not_fill_memory_or_the_disk(upload, monkeypatch):
    monkeypatch.setattr(internals, "SMALL_FILES", 2500)
    monkeypatch.setattr(internals, "MOST_WAITING", 4)
    files = [upload(str(number), bytes([number]) * 1000)[1][0] for number in range(7)]
    assert [each.read()[-1] for each in internals.arrived(files)] == list(range(7)) and upload.in_memory() < 3200
    with pytest.raises(Exception, match="Too many uploads"):
        upload("more", bytes(1000))
    internals.discard(files)


def test_the_web_server_takes_its_limit_from_ours(upload):
    before = config.get_option("server.maxUploadSize")
    internals.limit_uploads(1)
    try:
        with pytest.raises(Exception, match="too large"):
            upload("large", LARGE)
    finally:
        internals.limit_uploads(before)


def test_a_large_download_is_sent_whole_from_outside_memory():
    internals.spare_memory_in_transit()
    storage, held = MemoryMediaFileStorage("/media"), internals.to_send(lambda file: file.write(LARGE))
    address = storage.get_url(storage.load_and_get_id(held, "application/zip", MediaFileKind.DOWNLOADABLE, "a.zip"))
    start, *pieces = request(starlette_routes.create_media_routes(storage, None)[0], "GET", address)
    assert len(held) < 100 and b"".join(piece["body"] for piece in pieces) == LARGE
    assert dict(start["headers"])[b"content-length"] == b"2560000" and b"a.zip" in b"".join(
        dict(start["headers"]).values()
    )


def test_lasting_state_has_settings_but_no_buttons():
    def script():
        import streamlit as st

        from facecr_app.ui import internals

        st.session_state["plain"] = 1
        st.toggle("Kept", True, key="kept", persist_state="session")
        st.button("Passing", key="passing")
        st.file_uploader("Files", key="files")
        st.text(sorted(internals.lasting_state().items()))

    assert AppTest.from_function(script).run().text[0].value == "[('kept', True), ('plain', 1)]"
