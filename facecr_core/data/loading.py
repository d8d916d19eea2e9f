"""The ways in: a local path, an upload, or one picture."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from facecr_core.data.arrays.array_files import read_array_files
from facecr_core.data.arrays.csv_rows import HEAD_BYTES, holds_embeddings, holds_samples, names_people
from facecr_core.data.arrays.embeddings import read_embeddings
from facecr_core.data.arrays.variables import is_array_file
from facecr_core.data.dataset import Dataset
from facecr_core.data.labels.readings import clear_key
from facecr_core.data.labels.table import LIST_SUFFIXES, TEXT_SUFFIXES, is_table
from facecr_core.data.limits import LIMITS, LOCAL_LIMITS, LimitError, Limits
from facecr_core.data.orl import load_orl
from facecr_core.data.photos.cropper import Wish
from facecr_core.data.photos.positions import names_positions
from facecr_core.data.report import SERIOUS, TABLE_NOT_USED, Issue, Report
from facecr_core.data.source import Progress, Source, reading_options
from facecr_core.data.sources import entries
from facecr_core.data.sources.clutter import clutter_cause
from facecr_core.data.sources.decoding import READABLE, Header, decode, decode_photo, read_header
from facecr_core.data.sources.entries import Entry, damage_reported
from facecr_core.data.sources.image_files import WORKING_PIXELS, measure, read_image_files
from facecr_core.data.sources.names import clean_path, common_folder, shown, stem, suffix
from facecr_core.errors import DatasetError
from facecr_core.images import shrink_to

_MOST_PREVIEWS = 20
_LIST_HEAD_BYTES = 4096


class DatasetWarning(UserWarning):
    """The set has loaded, but may not be the one that was meant."""


class _Request(NamedTuple):
    limits: Limits
    progress: Progress | None
    align: Wish
    tables: Mapping[str, bytes] = {}  # from elsewhere


def load_dataset(source: str | Path, *, progress: Progress | None = None, **options: Any) -> Dataset:
    """Load "orl", or the folder, archive, .mat, .npz, .npy or CSV file at a path. Raises DatasetError.

    Options
    -------
    labels : a reading of the labels. It is needed where none is clear, and the error then lists them.
    pattern : where names hold the person and attributes, as in "{}_{person}_{pose}".
    table : the path of a labels table that is not among the files.
    columns : the headings of a table's "file", "person" or "split" column, as a dict.
    encoding : of file names that are not UTF-8, such as "gbk".
    embeddings : the path of a file of vectors that were computed elsewhere, or several such paths by name.
    align : whether to find, straighten and crop the face in each photo; "auto" for where the faces are small.
    vectors : whether the samples are feature vectors rather than images; by default judged from the values.
    image_size : the height and width of flattened images.
    transpose, rotate, mirror, crop : applied in this order. `rotate` is clockwise, in degrees, and `crop` is
        (left, top, right, bottom) in pixels.
    """
    table, align = options.pop("table", None), options.pop("align", None) or False
    checked = reading_options(options | {"align": align == "auto" or align})  # a fault should not wait for the files
    embeddings = checked.embeddings or {}
    options.pop("embeddings", None)
    if source == "orl" or (source == "ORL" and not Path(source).exists()):
        faces = load_orl()
        given = reading_options(options).reading
        if table or align is True or any(value and value != faces.size for value in given.values()):
            raise DatasetError("The bundled ORL has fixed labels and a fixed shape. Leave those options out.")
        return with_embeddings_from(faces, embeddings)
    found = read_path(source, progress, table, align)
    faces = found.dataset(**options, align=bool(found.photos) if align == "auto" else align)
    faces = with_embeddings_from(faces, embeddings)
    for issue in faces.issues:
        if issue.kind in SERIOUS:
            warnings.warn(f"{issue.kind}: {issue}", DatasetWarning, stacklevel=2)
    return faces


def read_path(
    source: str | Path, progress: Progress | None = None, table: str | Path | None = None, align: Wish = False
) -> Source:
    """Read a local folder or file, and a table from elsewhere. Never pass it a path that a visitor chose."""
    if table is None:
        return _read_local(source, _Request(LOCAL_LIMITS, progress, align))
    entry = local_entry(table, "the table")
    LOCAL_LIMITS.check("table_bytes", entry.size)
    with damage_reported(f"Cannot read the table '{table}'"):
        data = entry.read()
    return _read_local(source, _Request(LOCAL_LIMITS, progress, align, {entry.name: data})).with_table(entry.name, data)


def with_embeddings_from(faces: Dataset, paths: Mapping[str, str]) -> Dataset:
    files = {name: local_entry(path, "the embeddings") for name, path in paths.items()}
    return faces.with_embeddings({name: embeddings_of(faces, entry, LOCAL_LIMITS) for name, entry in files.items()})


def embeddings_of(faces: Dataset, entry: Entry, limits: Limits) -> np.ndarray:
    try:
        return read_embeddings(entry, faces.files.tolist(), limits)
    except DatasetError as error:
        raise DatasetError(f"{shown(entry.name)} cannot be used as embeddings. {error}") from None


def local_entry(path: str | Path, what: str) -> Entry:
    with damage_reported(f"Cannot read {what} '{path}'"):
        return entries.file_entry(Path(path).name, Path(path).expanduser())


def read_files(
    files: Sequence[tuple[str, bytes | memoryview]],
    progress: Progress | None = None,
    limits: Limits = LIMITS,
    align: Wish = False,
) -> Source:
    """Read an upload, given as (relative path, content), in memory. `progress` gets (done, total) about 100 times."""
    limits.check("files", len(files))
    limits.check("upload_bytes", sum(len(data) for _, data in files))
    paths = [clean_path(path) for path, _ in files]
    name = stem(paths[0]) if len(paths) == 1 else common_folder(paths).partition("/")[0]
    return _read(name or "Uploaded faces", entries.upload_entries(files, limits), _Request(limits, progress, align))


def read_image(data: bytes) -> np.ndarray:
    """One picture as uint8 grey, shrunk to the working size if it is larger."""
    entry, header = _picture(data, LIMITS)
    return decode(entry, shrink_to(header.size, WORKING_PIXELS))


def read_photo(data: bytes, limits: Limits = LIMITS) -> Image.Image:
    """One picture at its full size."""
    return decode_photo(_picture(data, limits)[0])


def _picture(data: bytes, limits: Limits) -> tuple[Entry, Header]:
    entry = entries.memory_entry("", data)
    if not (header := read_header(entry, limits)):
        raise DatasetError(f"The file is not a readable image. Images must be {READABLE}.")
    return entry, header


def _read_local(source: str | Path, request: _Request) -> Source:
    with damage_reported(f"Cannot read '{source}'"):
        path = Path(source).expanduser()
        if source == "" or not (path.is_dir() or path.is_file()):
            raise DatasetError(f"There is no folder or file '{source}'. Give a path, or 'orl' for the bundled faces.")
        name = clean_path(path.absolute().name)
        stream = None if path.is_dir() else path.open("rb")
    if stream is None:
        return _read(name, entries.folder_entries(path), request)
    with stream:
        if entries.is_archive(name, stream.read(512)):
            stream.seek(0)
            return _read(stem(name), entries.archive_entries(name, stream, LOCAL_LIMITS), request)
    return _read(stem(name), [entries.file_entry(name, path)], request)


def _read(name: str, found: Iterable[Entry], request: _Request) -> Source:
    report, wanted, limits = Report(), [], request.limits
    for entry in entries.within_limits(found, limits):
        if cause := clutter_cause(entry.name):
            report.clutter.append(Issue("Clutter", (entry.name,), cause))
        else:
            wanted.append(entry)
    wanted = entries.within_limits((entries.unpacked(entry, limits) for entry in wanted), limits)
    arrays = [entry for entry in wanted if is_array_file(entry.name)]
    tables = [entry for entry in wanted if _is_table(entry, request.align)]
    taken = set(map(id, arrays + tables))
    others = [entry for entry in wanted if id(entry) not in taken]
    of_images = deepcopy(report)
    measured = measure(others, of_images, limits)
    if not arrays and len(measured) <= 1:
        texts = [entry for entry in tables + others if suffix(entry.name) in TEXT_SUFFIXES]
        arrays = [entry for entry in texts if holds_samples(_head(entry, HEAD_BYTES))]
        tables, others = ([entry for entry in each if entry not in arrays] for each in (tables, others))

    def from_images() -> Source:
        heads = {entry: _head(entry, HEAD_BYTES) for entry in tables if suffix(entry.name) in TEXT_SUFFIXES}
        vectors = [entry for entry, head in heads.items() if holds_embeddings(head) and not names_positions(head)]
        labelling = [entry for entry in tables if entry not in vectors or names_people(heads[entry])]
        contents = _contents(labelling, of_images, limits)
        placing = {**contents, **request.tables} if request.align else contents
        source = read_image_files(name, measured, placing, of_images, limits, request.progress, request.align)
        for entry in arrays + vectors:
            try:
                source.find_embeddings(entry)
            except DatasetError as error:
                cause = f"The set is read from the images, and this is not taken for their embeddings: {error}"
                of_images.clutter.append(Issue("Clutter", (entry.name,), cause))
        return source

    def from_arrays() -> Source:
        report.clutter += [Issue("Clutter", (entry.name,), "The set is read from the arrays.") for entry in others]
        return read_array_files(name, arrays, _contents(tables, report, limits), report, limits)

    if not arrays or not measured:
        return from_arrays() if arrays else from_images()
    # A few pictures beside a .mat are previews, and a .mat beside many pictures holds landmarks or the like.
    sources, causes = [], []
    for read in (from_arrays, from_images) if len(measured) <= _MOST_PREVIEWS else (from_images, from_arrays):
        try:
            sources.append(read())
        except DatasetError as error:
            if isinstance(error, LimitError) and not sources:
                raise
            causes.append(str(error))
            continue
        describes_images = sources[-1].samples.are_vectors and len(sources[-1].samples) <= len(measured)
        if clear_key(sources[-1].labelling().readings) and not describes_images:
            return sources[-1]
    if not sources:
        raise DatasetError(" ".join(causes))
    return max(sources, key=lambda source: (len(source.samples), not source.samples.are_vectors))


def _is_table(entry: Entry, align: Wish) -> bool:
    head = partial(_head, entry, _LIST_HEAD_BYTES)
    return is_table(entry.name, head) or bool(align and suffix(entry.name) in LIST_SUFFIXES and names_positions(head()))


def _head(entry: Entry, size: int) -> bytes:
    """Nothing, for a file that cannot be read. That is reported when it is read as an image."""
    with suppress(DatasetError), damage_reported(""):
        return entry.read(size)
    return b""


def _contents(tables: list[Entry], report: Report, limits: Limits) -> dict[str, bytes]:
    contents: dict[str, bytes] = {}
    for entry in tables:
        try:
            limits.check("table_bytes", sum(map(len, contents.values())) + entry.size)
            with damage_reported("It is damaged"):
                contents[entry.name] = entry.read()
        except DatasetError as error:
            report.issues.append(Issue(TABLE_NOT_USED, (entry.name,), str(error)))
    # Of two that disagree the first is used, and a table's headings say more than a bare list does.
    return {name: contents[name] for name in sorted(contents, key=lambda name: (suffix(name) in LIST_SUFFIXES, name))}
