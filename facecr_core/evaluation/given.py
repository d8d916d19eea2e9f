"""Published splits: one file of indices or of names for each repeat."""

import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
from natsort import natsorted

from facecr_core.data import LIMITS, Dataset
from facecr_core.data.arrays.variables import read_variables
from facecr_core.data.limits import Allowance
from facecr_core.data.sources import entries
from facecr_core.data.sources.clutter import clutter_cause
from facecr_core.data.sources.names import suffix
from facecr_core.errors import DatasetError, SpecError
from facecr_core.evaluation.splits import Part

MOST_FILES = 400
_SIDE = re.compile("(train(?:ing)?|gallery)|test(?:ing)?|probe|query", re.IGNORECASE)
_NEITHER = re.compile(r"(?<![a-z])(val|valid|validation|dev)(?![a-z])", re.IGNORECASE)
_MARKED = re.compile(r"(.+?)[\s,;]+(train|test)", re.IGNORECASE)

Listed = list[int] | list[str]  # places counted from 1, or file names


class SplitFile(NamedTuple):
    name: str
    train: Listed
    test: Listed | None  # None: all the rest


def read_split_path(path: Path) -> list[SplitFile]:
    """A local folder, zip or single file."""
    if path.is_dir():
        return _read(entries.folder_entries(path))
    if not path.is_file():
        raise SpecError(f"There is no folder or file '{path}' of published splits.")
    return read_split_files([(path.name, path.read_bytes())])


def read_split_files(files: Sequence[tuple[str, bytes]]) -> list[SplitFile]:
    """Files, or archives of them, as (name, content)."""
    found: list[entries.Entry] = []
    for name, data in files:
        packed = entries.is_archive(name, data[:512])
        found += (
            entries.archive_entries(name, io.BytesIO(data), LIMITS) if packed else [entries.memory_entry(name, data)]
        )
    return _read(found)


def parts_of(files: Sequence[SplitFile], dataset: Dataset) -> list[Part]:
    """Raises `SpecError`, naming the file, if one does not suit the dataset."""
    parts = listed_parts(files, dataset)
    for file, part in zip(files, parts, strict=True):
        _require_made_for(file, part, dataset)
    return parts


def _require_made_for(file: SplitFile, part: Part, dataset: Dataset) -> None:
    """Indices that were made for a smaller set divide exactly this one's first images, with no regard to its people."""
    places = {*file.train, *(file.test or ())}
    if len(places) >= len(dataset) or places != set(range(1, len(places) + 1)):
        return
    people = np.unique(dataset.labels[np.concatenate(part)])
    trained = np.bincount(np.searchsorted(people, dataset.labels[part.train]), minlength=len(people))
    if np.ptp(trained):
        raise SpecError(
            f"{file.name} was made for another dataset. It divides the images 1 to {len(places):,}, but this set has "
            f"{len(dataset):,}, and it would give a person from {trained.min()} to {trained.max()} training images."
        )


def listed_parts(files: Sequence[SplitFile], dataset: Dataset) -> list[Part]:
    """The images that the files list, whichever dataset the files were made for."""
    positions = np.arange(len(dataset)) if dataset.positions is None else dataset.positions
    by_place = {place + 1: [index] for index, place in enumerate(positions.tolist())}
    by_name = _by_ending(dataset.files.tolist())

    def indices(file: SplitFile, listed: Listed) -> np.ndarray:
        found = []
        for item in listed:
            matches = by_place.get(item, []) if isinstance(item, int) else _named(item, by_name)
            if len(matches) != 1:
                raise SpecError(f"{file.name}: {_fault(item, len(matches), max(by_place))}")
            found.append(matches[0])
        distinct, counts = np.unique(np.array(found, int), return_counts=True)
        if (counts > 1).any():
            raise SpecError(f"{file.name}: {listed[found.index(distinct[counts.argmax()])]!r} is listed twice.")
        return distinct

    parts = []
    for file in files:
        train = indices(file, file.train)
        test = np.setdiff1d(np.arange(len(dataset)), train) if file.test is None else indices(file, file.test)
        if len(both := np.intersect1d(train, test)):
            raise SpecError(
                f"{file.name}: its training and test images overlap in {len(both)}, such as {dataset.files[both[0]]}."
            )
        parts.append(Part(train, test))
    return parts


def _read(found: Iterable[entries.Entry]) -> list[SplitFile]:
    wanted = [each for each in entries.within_limits(found, LIMITS) if not clutter_cause(each.name)]
    arrays = [each for each in wanted if suffix(each.name) == "mat"]
    lists = [each for each in wanted if suffix(each.name) in ("txt", "csv", "lst")]
    if len(arrays or lists) > MOST_FILES:
        raise SpecError(f"There are {len(arrays or lists):,} files of splits; the limit is {MOST_FILES}.")
    if len(folders := natsorted({str(PurePosixPath(each.name).parent) for each in arrays})) > 1:
        raise SpecError(f"The splits lie in several folders, such as {folders[0]} and {folders[1]}. Give one of them.")
    allowance = Allowance(LIMITS)
    files = [_from_matlab(each, allowance) for each in arrays] or _from_lists(lists)
    if not files:
        raise SpecError("Found no published split: no .mat file with trainIdx and testIdx, and no list of file names.")
    return natsorted(files, key=lambda file: file.name)


def _from_matlab(entry: entries.Entry, allowance: Allowance) -> SplitFile:
    name = PurePosixPath(entry.name).name
    try:
        variables = {key.lower().replace("_", ""): value for key, value in read_variables(entry, allowance).items()}
    except DatasetError as error:
        raise SpecError(f"{name}: {error}") from None

    def places(key: str) -> list[int]:
        values = np.asarray(variables[key.lower()]).ravel()
        if values.dtype.kind not in "uif" or not np.isfinite(values).all() or (values != np.rint(values)).any():
            raise SpecError(f"{name}: {key} must hold whole numbers.")
        LIMITS.check("files", len(values))
        return [int(value) for value in values.tolist()]

    if "trainidx" not in variables:
        raise SpecError(f"{name} has no variable trainIdx.")
    return SplitFile(name, places("trainIdx"), places("testIdx") if "testidx" in variables else None)


def _from_lists(lists: list[entries.Entry]) -> list[SplitFile]:
    """Lists whose names differ only in 'train' and 'test' are one split. So is a list that marks each line."""
    splits: dict[str, tuple[str, dict[str, list[str]]]] = {}
    LIMITS.check("array_bytes", sum(entry.size for entry in lists))
    for entry in natsorted(lists, key=lambda entry: entry.name):
        path = PurePosixPath(entry.name)
        if path.stem.lower() == "readme":
            continue
        try:
            lines = list(filter(None, map(str.strip, entry.read().decode("utf-8-sig").splitlines())))
        except UnicodeDecodeError:
            raise SpecError(f"{entry.name} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
        if _NEITHER.search(entry.name):
            raise SpecError(f"{entry.name} looks like a validation list, which a split has no use for. Take it out.")
        key, named = _split_and_side(path)
        sides = splits.setdefault(key, (entry.name, {}))[1]
        for line in lines:
            marked = _MARKED.fullmatch(line)
            sides.setdefault(marked[2].lower() if marked else named or "train", []).append(
                marked[1] if marked else line
            )
    paired = [name for name, sides in splits.values() if "test" in sides]
    for name, sides in splits.values():
        if paired and "test" not in sides:
            raise SpecError(f"{name} has no test list, although {paired[0]} has one. Add it, or take {name} out.")
        if "train" not in sides:
            raise SpecError(f"{name} lists no training image, and has no list of them beside it.")
    return [SplitFile(name, sides["train"], sides.get("test")) for name, sides in splits.values()]


def _split_and_side(path: PurePosixPath) -> tuple[str, str | None]:
    """A name for the list's split, and its side if its own name or a whole folder's name tells."""
    folders = list(path.parent.parts)
    if found := [*_SIDE.finditer(path.stem)]:
        return "/".join([*folders, _SIDE.sub("*", path.stem)]), "train" if found[-1][1] else "test"
    for index, folder in enumerate(folders):
        if match := _SIDE.fullmatch(folder):
            return "/".join([*folders[:index], "*", *folders[index + 1 :], path.stem]), "train" if match[1] else "test"
    return "/".join([*folders, path.stem]), None


def _key(name: str) -> list[str]:
    return [part for part in name.strip('"').replace("\\", "/").casefold().split("/") if part not in ("", ".")]


def _by_ending(files: list[str]) -> dict[tuple[str, ...], list[int]]:
    """The images that each ending of a path could mean."""
    found: dict[tuple[str, ...], list[int]] = {}
    for index, parts in enumerate(map(_key, files)):
        for start in range(len(parts)):
            found.setdefault(tuple(parts[start:]), []).append(index)
    return found


def _named(line: str, by_ending: dict[tuple[str, ...], list[int]]) -> list[int]:
    """A line may have further leading folders, and a label after the name."""
    for name in (line, re.sub(r"[\s,;]+[^\s,;]+$", "", line)):
        parts = _key(name)
        endings = [tuple(parts[start:]) for start in range(len(parts))]
        if known := [ending for ending in endings if ending in by_ending]:
            return by_ending[known[0]]
    return []


def _fault(item: int | str, matches: int, last: int) -> str:
    if isinstance(item, str):
        return (
            f"'{item:.80}' could be any of {matches} images. Give its folder too."
            if matches
            else f"the dataset has no image '{item:.80}'."
        )
    if 1 <= item <= last:
        return f"index {item} is an image that the dataset left out; see its health report."
    return f"index {item} is out of range. The dataset's images are counted from 1 to {last:,}."
