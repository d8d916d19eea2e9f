"""A set made of image files: measure them all, choose the working size and grey range, then decode each once."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import median_low

import numpy as np
from PIL import Image

from facecr_core.data.greys import Range, range_of_files
from facecr_core.data.labels.choice import Clues
from facecr_core.data.labels.words import ARRANGEMENT
from facecr_core.data.limits import LIMITS, LimitError, Limits
from facecr_core.data.photos.cropper import KEPT_PIXELS, SMALLEST_PHOTO, Crop, Cropper, Crops, Wish, side_by_side
from facecr_core.data.photos.positions import read_positions
from facecr_core.data.report import NOT_CROPPED, Issue, Report
from facecr_core.data.samples import Photos, Pictures, Samples
from facecr_core.data.source import Progress, Source
from facecr_core.data.sources.clutter import unreadable_cause
from facecr_core.data.sources.decoding import READABLE, Header, decode, decode_photo, extremes, read_header
from facecr_core.data.sources.entries import Entry, fetched
from facecr_core.data.sources.names import IMAGE_SUFFIXES, common_folder, suffix
from facecr_core.data.sources.netpbm import LineEndError
from facecr_core.errors import DatasetError, MissingError
from facecr_core.images import Size, shrink_to
from facecr_core.stopping import checkpoint

Measured = list[tuple[Entry, Header]]

WORKING_PIXELS = 80_000  # the most that one image keeps
_FEWEST_PIXELS = 112 * 92  # however many images there are, they are not shrunk below ORL's
_PROGRESS_STEPS = 100


def measure(entries: Sequence[Entry], report: Report, limits: Limits) -> Measured:
    """The images among the files. The rest are reported."""
    measured, others = [], []
    for entry in entries:
        try:
            if header := read_header(entry, limits):
                measured.append((entry, header))
                if header.has_more_frames:
                    report.issues.append(Issue("Several frames", (entry.name,), "Only its first frame is used."))
            else:
                others.append(entry)
        except DatasetError as error:
            report.issues.append(_left_out(entry, error))
    # Where images go by other endings, or by none, an empty file beside them was one too.
    folders = {entry.name.rpartition("/")[0] for entry, _ in measured if suffix(entry.name) not in IMAGE_SUFFIXES}
    for entry in others:
        if cause := unreadable_cause(entry, among_unmarked_images=entry.name.rpartition("/")[0] in folders):
            report.issues.append(_left_out(entry, DatasetError(cause)))
        else:
            report.clutter.append(Issue("Clutter", (entry.name,), "It is not an image."))
    return measured


def read_image_files(
    name: str,
    measured: Measured,
    tables: Mapping[str, bytes],
    report: Report,
    limits: Limits,
    progress: Progress | None,
    align: Wish = False,
) -> Source:
    if not measured:
        raise report.refusal(f"Found no readable images ({READABLE}).")
    root = common_folder([entry.name for entry, _ in measured])
    limits.check("decoded_pixels", sum(header.size[0] * header.size[1] for _, header in measured))
    ranges = _grey_ranges(measured, report)
    tables = {path.removeprefix(root): data for path, data in tables.items()}
    cropper = _cropper(measured, root, tables, ranges, align, report, limits)
    size, notes = _working_size([header.size for _, header in measured])
    whole_pixels = len(measured) * size[0] * size[1]
    limits.check("kept_pixels", len(measured) * KEPT_PIXELS if cropper else whole_pixels)
    # Cropping that was not asked for can be undone, if there is room for both.
    keeps_whole = not cropper or (align == "auto" and whole_pixels + len(measured) * KEPT_PIXELS <= limits.kept_pixels)

    def read(index: int, entry: Entry) -> tuple[np.ndarray | None, Crop | None]:
        greys = ranges.get(measured[index][1].depth)
        crop = cropper.crop(decode_photo(entry, greys), index) if cropper else None
        return decode(entry, size, greys) if keeps_whole else None, crop

    jobs: Iterator[Callable] = (partial(read, index, entry) for index, (entry, _) in enumerate(measured))
    if cropper:
        jobs = (partial(read, index, fetched(entry)) for index, (entry, _) in enumerate(measured))
        jobs = (future.result for future in side_by_side(jobs, [header.size for _, header in measured]))
    images, paths = np.empty((len(measured) if keeps_whole else 0, *size), np.uint8), list[str]()
    crops = Crops(len(measured) if cropper else 0)
    for done, ((entry, _), job) in enumerate(zip(measured, jobs, strict=True), 1):
        try:
            whole, crop = job()
        except DatasetError as error:
            report.issues.append(_left_out(entry, error))
        else:
            images[len(paths) : len(paths) + 1] = 0 if whole is None else whole
            if crop:
                crops.add(crop)
            paths.append(entry.name.removeprefix(root))
        checkpoint()
        if progress and (done % (len(measured) // _PROGRESS_STEPS + 1) == 0 or done == len(measured)):
            progress(done, len(measured))
    # Wrapper folders differ between a folder, its archive and its upload, so no name keeps them.
    for issues in (report.issues, report.clutter):
        issues[:] = [replace(issue, files=tuple(file.removeprefix(root) for file in issue.files)) for issue in issues]
    if not paths:
        raise report.refusal("None of the images can be read.")
    folder = root.rstrip("/").rpartition("/")[2]
    is_personal = folder != name and not ARRANGEMENT.fullmatch(folder.lower()) and not any("/" in p for p in paths)
    clues = Clues(paths, only_folder=folder if is_personal else "")
    samples: Samples = Pictures(images[: len(paths)], notes)
    if not cropper:
        return Source(name, samples, _unique(paths, images), clues, tables, report, limits)
    faces, alignment = crops.gathered(cropper.positions.tables)
    files = _unique(paths, images if keeps_whole else alignment.originals)
    samples = Photos(samples if keeps_whole else None, Pictures(faces), alignment, cropper.positions.bare)
    return Source(name, samples, files, clues, tables, report, limits)


def _cropper(
    measured: Measured,
    root: str,
    tables: Mapping[str, bytes],
    ranges: Mapping[str, Range],
    align: Wish,
    report: Report,
    limits: Limits,
) -> Cropper | None:
    """If the photos are to be cropped. A set that was not meant to be still loads, whatever stands in the way."""
    paths = [entry.name.removeprefix(root) for entry, _ in measured]
    if align != "auto":
        return Cropper(read_positions(tables, paths, limits)) if align else None
    try:
        positions = read_positions(tables, paths, limits)
        if not positions.tables and median_low(max(header.size) for _, header in measured) < SMALLEST_PHOTO:
            return None
        cropper = Cropper(positions)
    except (DatasetError, MissingError) as error:
        report.issues.append(Issue(NOT_CROPPED, (), str(error)))
        return None

    def opened(index: int) -> Image.Image:
        entry, header = measured[index]
        return decode_photo(entry, ranges.get(header.depth))

    return cropper if cropper.is_needed(sorted(range(len(paths)), key=paths.__getitem__), opened) else None


def _left_out(entry: Entry, error: DatasetError) -> Issue:
    kind = {LineEndError: "Line-end damage", LimitError: "Too large"}.get(type(error), "Unreadable")
    return Issue(kind, (entry.name,), f"{error} It is left out.")


def _working_size(sizes: list[Size]) -> tuple[Size, list[str]]:
    """The median size, which is the usual one if there is one, shrunk if it is large; and a note on that."""
    usual = median_low(size[0] for size in sizes), median_low(size[1] for size in sizes)
    size = shrink_to(usual, _working_pixels(len(sizes)))
    if not (resized := len(sizes) - sizes.count(size)):
        return size, []
    why = f"come in {len(set(sizes)):,} sizes" if len(set(sizes)) > 1 else f"are {usual[0]}×{usual[1]}"
    return size, [
        f"The images {why}; {resized:,} were resized to the working size, {size[0]}×{size[1]} (height × width)."
    ]


def _working_pixels(count: int) -> int:
    """The most pixels that each of `count` images keeps. The same for local files, or fingerprints would differ."""
    return max(_FEWEST_PIXELS, min(WORKING_PIXELS, LIMITS.kept_pixels // count))


def _grey_ranges(measured: Measured, report: Report) -> dict[str, Range]:
    """One range for the images of more than 8 bits, and one for those of floats."""
    found: dict[str, list[Range]] = {}
    for entry, header in measured:
        if header.depth and (span := extremes(entry)):
            found.setdefault(header.depth, []).append(span)
    ranges = {}
    for depth, spans in found.items():
        black, white = ranges[depth] = range_of_files(np.min(spans), np.max(spans), is_float=depth == "float")
        report.notes.append(f"In {len(spans):,} images, values from {black:.5g} to {white:.5g} became grey levels.")
    return ranges


def _unique(paths: list[str], images: np.ndarray) -> list[str]:
    """Number the files that share a name, in an order that does not depend on how they arrived."""
    counts, seen, files = Counter(paths), Counter[str](), list(paths)
    shared = [index for index, path in enumerate(paths) if counts[path] > 1]
    for index in sorted(shared, key=lambda index: hashlib.sha256(images[index].data).digest()):
        seen[paths[index]] += 1
        files[index] = f"{paths[index]} #{seen[paths[index]]}"
    return files
