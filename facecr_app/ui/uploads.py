"""Taking files from a visitor without keeping them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import inf
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import streamlit as st
from pydantic import NonNegativeInt, TypeAdapter

from facecr_app.ui import datasets, internals, returning, show
from facecr_app.ui.embeddings import Added, added
from facecr_app.ui.resources import LIGHT, on_worker, reserve_for_script, server, settings, visitor
from facecr_app.ui.server import READING
from facecr_app.ui.visitors import Draft, Upload
from facecr_core.data import LIMITS, ChoiceError, DatasetError, Source, read_files, read_image
from facecr_core.data.arrays.csv_rows import HEAD_BYTES, holds_samples
from facecr_core.data.labels.table import TEXT_SUFFIXES, is_table
from facecr_core.data.limits import LONGEST_TEXT, LimitError, Limits
from facecr_core.data.loading import embeddings_of
from facecr_core.data.photos.cropper import Wish
from facecr_core.data.sources.entries import memory_entry
from facecr_core.data.sources.names import clean_path, stem, suffix
from facecr_core.errors import FaceCRError
from facecr_core.evaluation.cost import MB
from facecr_core.evaluation.given import read_split_files
from facecr_core.fitting.store import arrays_in
from facecr_core.formats.reading import MOST_EMBEDDINGS
from facecr_core.reporting.phrases import counted
from facecr_core.stopping import checkpoint

RESULT_MB = 10
MOST_SPLITS = 12
PICTURE_BYTES = 5 * LIMITS.pixels_per_image  # decoded in colour, then in grey
ARRAY_COPIES = 2  # that reading an array file may hold at once
OTHERS_BYTES = 20 * MB  # from which other visitors are the reason for a refusal
Files = list[tuple[str, bytes]]
BUNDLER = Path(__file__).with_name("bundle.js").read_text("utf-8")
BUNDLE_INDEX = TypeAdapter(list[tuple[str, NonNegativeInt]])


class Uploader:
    """A file uploader that empties itself. `files` is what has just arrived; call `finish` when it is dealt with.

    Files wait outside memory until what `needs` asks for their size is reserved, which it stays until `finish`.
    """

    def __init__(
        self, label: str, key: str, needs: Callable[[int], float] = lambda size: LIGHT + 15 * size, **options: Any
    ) -> None:
        self._key = key
        turn, fault = st.session_state.get(key, (0, ""))
        most = int(min(options.pop("max_upload_size", inf), server().limits.upload_bytes // MB))
        arrived = st.file_uploader(label, key=f"{key}-{turn}", max_upload_size=most, **options)
        self._arrived = arrived if isinstance(arrived, list) else [arrived] if arrived else []
        self.files: Files = []
        self.room = 0.0  # what is reserved, beside the files
        if self._arrived:
            self._take(most, needs)
        elif fault:
            show.notice(fault, "error")
            st.session_state[key] = turn, ""

    def _take(self, most: int, needs: Callable[[int], float]) -> None:
        host, waiting = server(), internals.arrived(self._arrived)
        if (size := sum(each.size for each in waiting)) > most * MB:
            self.finish(f"The upload is over the limit of {most} MB.")
        host.make_room(lambda: host.account.limit(firm=True) >= size + LIGHT)
        self.room = reserve_for_script(needs(size)) - size
        if self.room < min(LIGHT, size):
            self.finish(_no_room())
        self.files = [(file.name, each.read()) for file, each in zip(self._arrived, waiting, strict=False)]

    def finish(self, fault: object = "") -> NoReturn:
        internals.discard(self._arrived)
        self.files.clear()  # the script's variables outlive it
        st.session_state[self._key] = st.session_state.get(self._key, (0, ""))[0] + 1, str(fault)
        st.rerun()


def _no_room() -> str:
    own = [(upload.source, upload.dataset) for upload in visitor().uploads.values()]
    if server().account.held - sum(arrays_in(own).values()) > OTHERS_BYTES:
        return (
            "The server is busy: other visitors' face sets leave too little memory for this one. Try again in a few "
            "minutes, use fewer or smaller images, or run FaceCR on your own computer."
        )
    first = "Remove one of your other sets, use" if own else "Use"
    return (
        f"This server has too little memory for this set. {first} fewer or smaller images, or run FaceCR on your own "
        "computer."
    )


def allowed() -> bool:
    if not settings().uploads:
        show.notice("Uploads of pictures are turned off here. Run FaceCR on your own computer to use your own faces.")
    return settings().uploads


def picture(label: str, name: str) -> np.ndarray | None:
    """The visitor's picture of this name, once there is one."""
    if not allowed():
        return None
    uploader = Uploader(
        label, f"upload-{name}", lambda size: size + PICTURE_BYTES, max_upload_size=LIMITS.image_bytes // MB
    )
    for _, data in uploader.files:
        try:
            visitor().pictures[name] = on_worker(partial(read_image, data))
        except FaceCRError as error:
            uploader.finish(error)
        uploader.finish()
    return visitor().pictures.get(name)


def result_file(label: str, key: str) -> Uploader:
    uploader = Uploader(label, key, max_upload_size=RESULT_MB)
    show.quiet("To make a larger one small, leave out its per-image predictions: facecr export big.json small.json")
    return uploader


def published_splits() -> bool:
    """Whether the visitor has any. The last to arrive is the one that their own experiments use."""
    held = visitor().splits
    label = "Published splits: a zip, or the files (.mat with trainIdx and testIdx, or lists of names)"
    uploader = Uploader(label, "upload-splits", accept_multiple_files=True, max_upload_size=LIMITS.table_bytes // MB)
    if uploader.files:
        try:
            files, name = on_worker(partial(read_split_files, uploader.files)), uploader.files[0][0]
        except FaceCRError as error:
            uploader.finish(error)
        for old in [*list(held)[: 1 - MOST_SPLITS], name]:
            held.pop(old, None)
        held[name] = files
        uploader.finish()
    if held:
        name, files = list(held.items())[-1]
        show.quiet(f"{counted(len(files), 'split')} from {name}.")
    return bool(held)


def embeddings(faces: datasets.Faces, label: str) -> None:
    """They go by the name of their file."""
    if not allowed():
        return
    uploader = Uploader(label, f"upload-embeddings-{faces.key}", lambda size: 2 * READING + 8 * size)
    for file, data in uploader.files:
        entry, name = memory_entry(clean_path(file), data), " ".join(stem(clean_path(file)).split())[:60] or "own"
        try:
            if len(faces.dataset.embeddings.keys() | {name}) > MOST_EMBEDDINGS:
                raise DatasetError(f"A set can have {MOST_EMBEDDINGS} kinds of embeddings. Take one out.")
            vectors = on_worker(partial(embeddings_of, faces.dataset, entry, _limits(uploader.room)))
            if vectors.nbytes > server().room_for_faces():
                raise _TooFullError(_no_room())
        except FaceCRError as error:
            uploader.finish(error)
        added(faces.key)[name] = Added(faces.dataset.files, vectors)
        uploader.finish()


def dataset(align: Wish = "auto") -> None:
    """Two drop zones. A set that reads well joins the visitor's others, and becomes the chosen one."""
    if not allowed():
        return
    st.html(f"<script>{BUNDLER}</script>", unsafe_allow_javascript=True)
    left, right = st.container(key="dataset-drop").columns(2)
    host, limits = server(), server().limits
    with left:
        label = "An archive, a .mat, .npz or .csv file, or images"
        files = Uploader(label, "upload-files", host.reading_bytes, accept_multiple_files=True)
    with right:
        folder = Uploader("Or a whole folder", "upload-folder", host.reading_bytes, accept_multiple_files="directory")
    show.quiet(
        "Files go to the computer that runs this app, and stay in its memory, for this tab alone, until you remove "
        f"them. They are kept through a reload, and {returning.kept_for()}. Faces are cropped from photos for you.",
        f"Limits: {limits.upload_bytes // MB:,} MB uploaded, {limits.unpacked_bytes // MB:,} MB unpacked, "
        f"{limits.files:,} files, {limits.pixels_per_image // 10**6} million pixels an image.",
    )
    for uploader in (files, folder):
        if uploader.files:
            try:
                if (held := _awaiting_table(uploader.files)) is None:
                    _take(_read(uploader.files, uploader.room, align))
                else:
                    add_table(held, *uploader.files[0])
            except FaceCRError as error:
                uploader.finish(f"{error} Nothing has changed.")
            uploader.finish()


def add_table(held: Upload | Draft, name: str, data: bytes) -> None:
    held.source = held.source.with_table(clean_path(name)[-LONGEST_TEXT:], data)


def _awaiting_table(files: Files) -> Upload | Draft | None:
    """The set on the screen, if what has arrived is just a table of labels."""
    name, head = files[0][0], files[0][1][:HEAD_BYTES]
    if len(files) > 1 or not is_table(name, lambda: head) or (suffix(name) in TEXT_SUFFIXES and holds_samples(head)):
        return None
    return visitor().draft or visitor().held(st.session_state.get(datasets.CHOICE, ""))


def unbundle(files: Files) -> list[tuple[str, bytes | memoryview]]:
    """The files that bundle.js sent as one, as views of its bytes."""
    found: list[tuple[str, bytes | memoryview]] = []
    for name, data in files:
        if not name.endswith(".facecr-bundle"):
            found.append((name, data))
            continue
        end = data.find(b"\n", 0, LIMITS.table_bytes) + 1
        try:
            index = BUNDLE_INDEX.validate_json(data[:end])
        except ValueError:
            raise DatasetError("The list of files is too long or did not arrive whole. Upload a zip instead.") from None
        for path, size in index:
            found.append((path, memoryview(data)[end : (end := end + size)]))
        if end != len(data):
            raise DatasetError("The files did not arrive whole. Upload them again.")
    return found


def _read(files: Files, room: float, align: Wish) -> Source:
    """`room` is reserved. Sets whose visitors are away go only if this one proves not to fit beside them."""
    host, bar, done = server(), st.progress(0.0, "Reading the faces…"), [0.0]

    def progress(finished: int, total: int) -> None:
        checkpoint()
        done[0] = finished / max(total, 1)

    limits = _limits(room)
    try:
        source = on_worker(
            lambda: read_files(unbundle(files), progress, limits, align),
            lambda: bar.progress(done[0], "Reading the faces…"),
        )
        if host.room_for_faces() >= 0:
            return source
        del source
    except _TooFullError:
        pass
    if host.release_longest_away():
        st.rerun()  # the files are still there
    raise DatasetError(_no_room())


def _limits(room: float) -> Limits:
    host, room = server(), max(room - READING, 0)
    left = {
        "kept_pixels": int(max(min(room, host.room_for_faces()), 0)),
        "array_bytes": min(host.limits.array_bytes, int(room) // ARRAY_COPIES),
    }
    return _Room(**vars(host.limits) | left, stated=host.limits)


class _TooFullError(LimitError):
    """Within the stated limits, but past what the server has left."""


@dataclass(frozen=True)
class _Room(Limits):
    stated: Limits = LIMITS

    def check(self, limit: str, amount: int) -> None:
        self.stated.check(limit, amount)
        if amount > getattr(self, limit):
            raise _TooFullError("The server has too little memory left.")


def adopt(draft: Draft, reading: dict[str, Any]) -> None:
    """Make it the chosen set. Raises ChoiceError while it is not clear who is who."""
    faces, guest = datasets.from_source(draft.source, partial(draft.source.dataset, **reading)), visitor()
    name = guest.unused_name(draft.name)
    guest.uploads[draft.id] = Upload(name, draft.source, faces, draft.source.tables, reading, id=draft.id)
    guest.draft = None
    datasets.choose(draft.id)


def _take(source: Source) -> None:
    server().discard_draft(visitor())
    draft = Draft(source.name[:60], source)
    try:
        adopt(draft, {"align": True} if source.photos else {})
    except ChoiceError:
        visitor().draft = draft
