"""`facecr identify`: one line for each photo."""

from pathlib import Path

from facecr_app import terminal
from facecr_core.data import Dataset, read_photo
from facecr_core.data.limits import LOCAL_LIMITS
from facecr_core.data.photos.probe import Probe
from facecr_core.errors import DatasetError
from facecr_core.evaluation.identification import Gallery
from facecr_core.evaluation.runner import STORE_BYTES
from facecr_core.fitting.store import Store

AT_ONCE = 200


def identify_all(faces: Dataset, paths: list[Path]) -> int:
    """Returns the exit code: 2 if some photo cannot be read."""
    gallery, code = Gallery(faces, Store(STORE_BYTES)), 0
    for start in range(0, len(paths), AT_ONCE):
        probes = []
        for path in paths[start : start + AT_ONCE]:
            try:
                probes.append((path, Probe.of(read_photo(path.read_bytes(), LOCAL_LIMITS))))
            except (DatasetError, OSError) as error:
                terminal.complain(f"{path}: {error}")
                code = 2
        for (path, _), found in zip(probes, gallery.identify([probe for _, probe in probes]), strict=True):
            terminal.say(f"{path}: {found}")
    return code
