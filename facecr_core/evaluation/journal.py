"""Finished cells on disk, so that an interrupted run resumes."""

import glob
import hashlib
from pathlib import Path

from facecr_core import __version__
from facecr_core.evaluation.experiment import Experiment
from facecr_core.formats.result import Cell


class Journal:
    """One line of JSON a cell, in a file whose name changes with anything that could change a cell."""

    def __init__(self, experiment: Experiment, beside: Path) -> None:
        self._methods = experiment.spec.methods
        trials = [*map(experiment.name_of, experiment.all_trials)]
        facts = __version__, experiment.spec.model_dump_json(), trials, experiment.embeddings_digests
        self.path = beside.with_name(f"{beside.name}.{hashlib.sha256(repr(facts).encode()).hexdigest()[:12]}.partial")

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
            with self.path.open("ab") as file:
                file.write(b"\n" + cell.model_dump_json().encode())


def discard_journals(beside: Path) -> None:
    """Once a result is written: its own, and any that an earlier form of its spec left."""
    for path in beside.parent.glob(f"{glob.escape(beside.name)}.{'[0-9a-f]' * 12}.partial"):
        path.unlink(missing_ok=True)
