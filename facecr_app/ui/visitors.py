"""What one visitor has brought."""

from dataclasses import dataclass, field
from secrets import token_urlsafe
from threading import Lock
from time import monotonic
from typing import TYPE_CHECKING, Any
from uuid import uuid4
from weakref import WeakValueDictionary

import numpy as np

from facecr_core.data import Dataset, Source
from facecr_core.evaluation.experiment import Experiment
from facecr_core.evaluation.given import SplitFile

if TYPE_CHECKING:
    from facecr_app.ui.runs import Run


def _new_id() -> str:
    return uuid4().hex


@dataclass(eq=False)
class Draft:
    """An upload that is waiting to be told who is who."""

    name: str
    source: Source
    id: str = field(default_factory=_new_id)


@dataclass(eq=False)
class Upload:
    """One face set. `id` starts the keys of its widgets, and of whatever is computed from it."""

    name: str
    source: Source
    dataset: Dataset
    tables: dict[str, bytes]  # those of `source` that `dataset` was made with
    reading: dict[str, Any] = field(default_factory=dict)  # the arguments that made `dataset` from `source`
    named: bool = False  # by the visitor; until then its name is that of a file, which a link does not carry
    id: str = field(default_factory=_new_id)


@dataclass(eq=False)
class Visitor:
    """`id` starts the keys of whatever is computed from their pictures. `key` is the secret that their tab keeps."""

    key: str = field(default_factory=token_urlsafe)
    id: str = field(default_factory=_new_id)
    uploads: dict[str, Upload] = field(default_factory=dict)  # by id, oldest first
    pictures: dict[str, np.ndarray] = field(default_factory=dict)
    splits: dict[str, list[SplitFile]] = field(default_factory=dict)  # published splits, by name, oldest first
    predictions: dict[str, dict[str, str]] = field(default_factory=dict)  # by method name, then image id
    # The experiment on screen, for download buttons. Streamlit keeps their callbacks long after a visitor has left,
    # so those look it up here instead of holding on to the faces.
    shown: list[Experiment] = field(default_factory=list)
    draft: Draft | None = None
    state: dict[str, Any] = field(default_factory=dict)  # their settings, study and methods, as of their last script
    other_bytes: int = 0  # of all but their faces
    changed: bool = False  # since `other_bytes` was counted
    sessions: set[str] = field(default_factory=set)
    seen: float = field(default_factory=monotonic)
    runs: "WeakValueDictionary[tuple[str, int], Run]" = field(default_factory=WeakValueDictionary)  # while they go on
    turn: Lock = field(default_factory=Lock)

    def held(self, key: str) -> Upload | Draft | None:
        return self.draft if self.draft and self.draft.id == key else self.uploads.get(key)

    def unused_name(self, name: str) -> str:
        taken = {upload.name for upload in self.uploads.values()}
        return next(each for each in (name, *(f"{name} ({n})" for n in range(2, len(taken) + 3))) if each not in taken)
