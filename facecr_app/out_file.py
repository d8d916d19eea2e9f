"""The result file of `facecr run --out`, which never costs another experiment its result."""

from contextlib import suppress
from itertools import count
from pathlib import Path
from time import time

from facecr_app import terminal
from facecr_core.errors import FaceCRError, LinkError
from facecr_core.evaluation.experiment import Experiment
from facecr_core.evaluation.journal import Journal
from facecr_core.files import write_atomically
from facecr_core.formats.study import Stored, results_of
from facecr_core.reporting.sharing import result_from_json, result_to_json

RESUMES = "The finished cells are kept. Once that is mended, the same command resumes the run."


class OutFile:
    """Made as the run starts, so that it can tell what was there before from what another run writes meanwhile."""

    def __init__(self, path: Path) -> None:
        self._path, self._started, self._journals = path, time(), list[Journal]()
        self._found = self._state()

    def journals(self, experiments: list[Experiment], source: str) -> list[Journal]:
        self._journals = [Journal(experiment, self._path, source) for experiment in experiments]
        return self._journals

    def write(self, stored: Stored) -> None:
        """Raises `FaceCRError` if another run has taken the name. The result is then written under a free one."""
        path, data = self._path, result_to_json(stored).encode()
        if self._holds_other_than(stored):
            if self._state() == self._found:
                backup = path.with_name(f"{path.name}.bak")
                write_atomically(backup, path.read_bytes())
                terminal.say(f"'{path}' held another experiment's result, which is now in '{backup}'.", "yellow")
            else:
                path = next(each for n in count(2) if not (each := path.with_stem(f"{path.stem}-{n}")).exists())
        write_atomically(path, data)
        for journal in self._journals:
            journal.discard(self._started)
        if path != self._path:
            raise FaceCRError(f"Another run wrote '{self._path}' meanwhile, so this run's result is in '{path}'.")

    def _state(self) -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            status = self._path.stat()
            return status.st_ino, status.st_mtime_ns
        return None

    def _holds_other_than(self, stored: Stored) -> bool:
        try:
            return _experiments(result_from_json(self._path.read_bytes())) != _experiments(stored)
        except FileNotFoundError:
            return False
        except LinkError:
            return True


def _experiments(stored: Stored) -> list[tuple]:
    return [(each.spec.model_dump_json(), each.fingerprint, each.split_digest) for each in results_of(stored)]
