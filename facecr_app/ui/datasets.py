"""The datasets on offer, and the one that a visitor has chosen."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple, TypeVar

import streamlit as st

from facecr_app.ui import embeddings, show
from facecr_app.ui.resources import LIGHT, on_worker, server, settings, visitor
from facecr_app.ui.visitors import Upload
from facecr_core.data import Dataset, DatasetError, Source, load_dataset
from facecr_core.evaluation.experiment import Experiment
from facecr_core.evaluation.given import parts_of
from facecr_core.evaluation.spec import Spec
from facecr_core.fitting.store import arrays_in
from facecr_core.formats.model import PRIVATE, validated
from facecr_core.formats.protocol import PICTURES
from facecr_core.formats.result import Result
from facecr_core.reporting.verification import as_sent, is_data_of

T = TypeVar("T")
BUNDLED, OFFERED = "orl", "offered:"  # an upload goes by its id
CHOICE, PICKER = "dataset", "dataset-picker"
OCCLUDER = "occluder"


class Faces(NamedTuple):
    """A dataset as a screen uses it."""

    key: str
    dataset: Dataset
    upload: Upload | None = None

    @property
    def name(self) -> str:
        return self.upload.name if self.upload else self.dataset.name

    def owner(self, picture: object = None) -> str | None:
        """Whose work on these faces is, if they, their embeddings or an occluding picture are private."""
        if self.upload:
            return self.upload.id
        return None if picture is None and not embeddings.added(self.key) else visitor().id

    def experiment(self, **fields: Any) -> Experiment:
        """An experiment on these faces, joined by the visitor's outside methods that have answered all of it."""
        guest = visitor()
        public = self.key.startswith(OFFERED) or (self.upload and self.upload.named)
        own = {**(self.upload.reading if self.upload else {}), "name": self.name[:80] if public else None}
        spec = validated(Spec, fields | own)
        given = parts_of(next(reversed(guest.splits.values())), self.dataset) if spec.split.kind == "given" else ()
        picture = None if spec.corruption.picture in PICTURES else guest.pictures.get(OCCLUDER)
        bound = partial(
            Experiment,
            dataset=self.dataset,
            own_picture=picture,
            predictions=guest.predictions,
            given=given,
            owner=self.owner(picture),
        )
        experiment = bound(spec)
        if not guest.predictions:
            return experiment
        firsts = {experiment.image_ids(trial)[0] for trial in experiment.all_trials}
        joining = [
            {"name": name, "predictions": PRIVATE}
            for name, given in guest.predictions.items()
            if firsts <= given.keys()
        ]
        return bound(spec.replace(methods=[*spec.methods, *joining])) if joining else experiment


def name_of(experiment: Experiment) -> str:
    upload = next((each for each in visitor().uploads.values() if each.id == experiment.owner), None)
    return upload.name if upload else experiment.dataset.name


def _offered() -> dict[str, Path]:
    """A visitor picks among these keys, and so never names a path."""
    folder = settings().datasets
    entries = sorted(folder.iterdir()) if folder and folder.is_dir() else []
    return {OFFERED + path.name: path for path in entries if not path.name.startswith(".")}


@st.cache_resource(show_spinner=False)
def _bundled() -> Dataset:
    return load_dataset("orl")


@st.cache_resource(max_entries=2, show_spinner="Reading the faces…")
def _load(path: Path) -> Dataset:
    host = server()
    try:
        with host.account.reserve(host.reading_bytes(0), int, firm=True, or_less=True):
            return host.threads.submit(host.covered, partial(load_dataset, path), Event()).result()
    except DatasetError as error:
        raise DatasetError(str(error).replace(str(path.parent), "")) from None


@st.cache_resource(max_entries=1000, show_spinner=False)
def _is_data(path: Path, digests: tuple[str, str | None], _sent: Result) -> bool:
    """Remembered, so that a link does not have every offered set read again."""
    try:
        return is_data_of(_sent, _load(path))
    except DatasetError:
        return False


def faces_of(key: str) -> Faces:
    if upload := visitor().uploads.get(key):
        return Faces(key, embeddings.joined(key, upload.dataset), upload)
    return Faces(key, embeddings.joined(key, _bundled() if key == BUNDLED else _load(_offered()[key])))


def titles() -> dict[str, str]:
    """Every dataset that this visitor can use, by key."""
    return {
        BUNDLED: "ORL (bundled)",
        **{key: path.name for key, path in _offered().items()},
        **{key: f"{upload.name} (your upload)" for key, upload in visitor().uploads.items()},
    }


def choose(choice: str) -> None:
    st.session_state[CHOICE] = choice


def embeddings_names() -> list[str]:
    """Of the chosen set."""
    choice = st.session_state.get(CHOICE, BUNDLED)
    return list(faces_of(choice).dataset.embeddings) if choice in titles() else []


def picker() -> Faces:
    """The sidebar's choice of dataset. It is kept apart from its widget, so that no change of screen can reset it."""
    names = titles()
    if (choice := st.session_state.get(CHOICE, BUNDLED)) not in names:
        if not choice.startswith(OFFERED):
            show.notice("That upload has been removed. Upload it again to go on.", "warning")
        choose(choice := BUNDLED)
    st.session_state[PICKER] = choice
    st.sidebar.selectbox(
        "Faces", names, format_func=names.__getitem__, key=PICKER, on_change=lambda: choose(st.session_state[PICKER])
    )
    return faces_of(choice)


def from_source(source: Source, job: Callable[[], T], replacing: Dataset | None = None) -> T:
    """Run a job that makes a dataset of `source`. It may keep a copy of the pixels, if that leaves room for ORL."""
    own, account = arrays_in(source), server().account
    made = on_worker(job, needs=sum(own.values()) + LIGHT)
    freed = sum(size for block, size in arrays_in(replacing).items() if block not in own)
    if account.limit(firm=True) + freed < 0:
        del made
        raise DatasetError("This server has too little memory left for a changed copy of the set.")
    return made


def of_result(sent: Result) -> Faces | None:
    """The sender's data, if it is at hand. An upload is also tried as the sender read theirs, without changing it."""
    for faces in map(faces_of, [BUNDLED, *visitor().uploads]):
        if on_worker(partial(is_data_of, sent, faces.dataset)):
            return faces
        upload = faces.upload
        may_differ = upload and (upload.reading != sent.spec.reading or not sent.faces_digest)
        if upload and may_differ and (other := from_source(upload.source, partial(as_sent, sent, upload.source))):
            return faces._replace(dataset=embeddings.joined(faces.key, other))
    draft = visitor().draft  # the sender's options may say who is who
    if draft and (other := from_source(draft.source, partial(as_sent, sent, draft.source))):
        return Faces(
            draft.id,
            embeddings.joined(draft.id, other),
            Upload(draft.name, draft.source, other, draft.source.tables, id=draft.id),
        )
    digests = sent.fingerprint, sent.faces_digest
    return next((faces_of(key) for key, path in _offered().items() if _is_data(path, digests, sent)), None)


def reread(upload: Upload, **reading: Any) -> None:
    """Make an upload's dataset again from the same files, under another reading."""
    if (reading, upload.source.tables) != (upload.reading, upload.tables):
        job = partial(upload.source.dataset, **reading)
        upload.dataset, upload.reading = from_source(upload.source, job, upload.dataset), reading
        upload.tables = upload.source.tables
        server().store.release(upload.id)
        st.rerun()


def remove(upload: str) -> None:
    server().remove(visitor(), upload)
    embeddings.added(upload).clear()
    choose(next(reversed(visitor().uploads), BUNDLED))
