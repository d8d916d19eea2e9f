"""Finished cells on disk, so that an interrupted run resumes."""

import glob
import hashlib
from pathlib import Path

from facecr_core import __version__
from facecr_core.evaluation.experiment import Experiment
from facecr_core.files import writing
from facecr_core.formats.result import Cell


class Journal:
    """One line of JSON a cell, in a file whose name changes with anything that could change a cell.

    `source` tells apart the commands that write to one result file: it may be the path of the spec.
    """

    def __init__(self, experiment: Experiment, beside: Path, source: str = "") -> None:
        self._methods = experiment.spec.methods
        trials = [*map(experiment.key_of, experiment.all_trials)]
        facts = __version__, experiment.spec.model_dump_json(), trials, experiment.embeddings_digests
        self._prefix = f"{beside.name}.{_short_hash(source)}"
        self.path = beside.with_name(f"{self._prefix}{_short_hash(facts)}.partial")

    def read(self) -> list[Cell]:
        cells = {}
        for line in self.path.read_bytes().splitlines() if self.path.exists() else []:
            try:
                cell = Cell.model_validate_json(line)
            except ValueError:
                continue  # cut off by the interruption
            cells[cell.method, cell.point, cell.repeat] = cell
        return list(cells.values())

    def add(self, cell: Cell) -> None:
        if not (self._methods[cell.method].external or cell.missing):  # code and files may change between runs
            with writing(self.path), self.path.open("ab") as file:
                file.write(b"\n" + cell.model_dump_json().encode())

    def discard(self, started: float) -> None:
        """Once the result is written. Journals that earlier forms of the same source left before `started` go too."""
        self.path.unlink(missing_ok=True)
        for path in self.path.parent.glob(f"{glob.escape(self._prefix)}*.partial"):
            if path.stat().st_mtime < started:
                path.unlink(missing_ok=True)


def _short_hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:10]
