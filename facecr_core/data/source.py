"""Files that have been decoded once, and whose labels and shape can still be chosen."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from natsort import natsorted

from facecr_core.data import health
from facecr_core.data.arrays.embeddings import read_embeddings
from facecr_core.data.dataset import Dataset
from facecr_core.data.labels.choice import Clues, Labelling, find_labelling
from facecr_core.data.labels.readings import Reading, Trust, clear_key, in_natural_order, one_spelling, same_groups
from facecr_core.data.limits import Limits
from facecr_core.data.photos.positions import is_position
from facecr_core.data.report import MANY_LEFT_OUT, UNKNOWN_ENCODING, Issue, Report
from facecr_core.data.samples import Photos, Samples, framed
from facecr_core.data.sources.entries import Entry
from facecr_core.data.sources.names import decoded, is_undecoded, shown, stem
from facecr_core.errors import DatasetError, SpecError
from facecr_core.formats.model import validated
from facecr_core.formats.reading import ReadingOptions
from facecr_core.images import Size

Progress = Callable[[int, int], None]  # done, total

_MOST_RIVALS = 3
_MOST_TRIED = 12


class Source:
    """`dataset` gives the faces under any options of `load_dataset`. It never opens a file."""

    def __init__(
        self,
        name: str,
        samples: Samples,
        files: Sequence[str],
        clues: Clues,
        tables: Mapping[str, bytes],
        report: Report,
        limits: Limits,
    ) -> None:
        self.name, self.samples, self.tables = shown(name), samples, dict(tables)
        self._files, self._clues, self._report, self._limits = files, clues, report, limits
        self._embeddings: dict[str, np.ndarray] = {}  # by name; NaN for a file that has none
        self._labellings: dict[str, Labelling] = {}  # under no options, and under the last that were given

    @property
    def readings(self) -> dict[str, str]:
        """The values of `labels` that are on offer, likeliest first, each with a description."""
        return self.labelling().offered

    @property
    def sizes(self) -> tuple[Size, ...]:
        """What flattened images may measure, likeliest first."""
        return self.samples.sizes

    @property
    def photos(self) -> Photos | None:
        """If faces were cropped when the files were read. Only then can a dataset be asked to `align`."""
        return self.samples if isinstance(self.samples, Photos) else None

    @property
    def has_undecoded_names(self) -> bool:
        return any(map(is_undecoded, self._files))

    def with_table(self, name: str, data: bytes) -> Self:
        """The same faces with one more table. It replaces one of its name, and overrules the others."""
        others = {key: each for key, each in self.tables.items() if key.rpartition("/")[2] != name}
        self._limits.check("table_bytes", len(data) + sum(map(len, others.values())))
        return self._with_tables({name: data} | others)

    def without_table(self, name: str) -> Self:
        return self._with_tables({key: each for key, each in self.tables.items() if key != name})

    def find_embeddings(self, entry: Entry) -> None:
        """Join this file's vectors to the faces, under the file's name."""
        name = stem(shown(entry.name))[:80]
        reading_options({"embeddings": dict.fromkeys([*self._embeddings, name], "")})  # their names and number
        self._embeddings[name] = read_embeddings(entry, list(map(shown, self._files)), self._limits)

    def _with_tables(self, tables: dict[str, bytes]) -> Self:
        changed = copy(self)
        changed.tables, changed._labellings = tables, {}
        return changed

    def paths(self, encoding: str | None = None) -> list[str]:
        """What the labels are read from: the files' paths, or the names of an array's rows."""
        return [decoded(path, encoding) for path in self._clues.paths] if self._clues.has_paths else []

    def labelling(self, **reading: Any) -> Labelling:
        options = reading_options(reading)
        unused = self.photos.bare_tables if self.photos and options.align else []
        key = options.model_dump_json(
            include={"encoding", "pattern", "columns", *(["align"] if unused else [])}, exclude_none=True
        )
        if key not in self._labellings:
            clues = replace(self._clues, paths=self.paths(options.encoding) or self._clues.paths)
            tables = {decoded(name, options.encoding): data for name, data in self.tables.items() if name not in unused}
            found = find_labelling(clues, self.places(options.encoding).tolist(), tables, options, self._limits)
            self._labellings = {old: each for old, each in self._labellings.items() if old == "{}"} | {key: found}
        return self._labellings[key]

    def preview(self, rows: np.ndarray, **reading: Any) -> np.ndarray:
        """A few samples, in the order of a reading's labels."""
        options = reading_options(reading)
        return framed(self.samples.take(rows, options)[0], options)

    def dataset(self, labels: str | None = None, **reading: Any) -> Dataset:
        """Raises ChoiceError if `labels` is needed to tell who is who."""
        options, labelling = reading_options(reading), self.labelling(**reading)
        if options.align and (options.vectors or not self.photos):
            raise DatasetError("Finding faces needs image files, read as images with align=True.")
        issues = self._read_issues(options)
        key = labelling.key(labels, issues)
        chosen = labelling.reading(key)
        spelt, places = one_spelling(chosen.labels), self.places(options.encoding)
        names = [decoded(file, options.encoding) for file in self._files]
        # By person, then by file, with the unlabelled last.
        order = np.lexsort((_ranks(names), _ranks(spelt), np.array([not label for label in spelt])))
        order, unlabelled = np.split(order, [chosen.labelled])
        every_file = np.array(list(map(shown, names)))
        people, files = np.array(list(map(shown, spelt)))[order], every_file[order]
        attributes = {name: np.array(list(map(shown, values)))[order] for name, values in chosen.attributes.items()}

        samples, notes = self.samples.take(order, options)
        samples = framed(samples, options)
        alignment = None
        if options.align and self.photos:
            alignment = self.photos.alignment.take(order, options)
            attributes = {name: values for name, values in attributes.items() if not is_position(name)}
            notes.append(alignment.note)
        copies, found = health.examine(samples, people, files, attributes, alignment)
        issues = [
            *_losses(chosen),
            *issues,
            *labelling.tables.issues,
            *chosen.issues,
            *(
                Issue("No label", (file,), f"It has no label in {chosen.how}.")
                for file in every_file[unlabelled].tolist()
            ),
            *_respelt(every_file.tolist(), chosen.labels, spelt),
            *found,
        ]
        notes = [f"Labels come from {chosen.description}.", *_rivals(labelling, key), *self._report.notes, *notes]
        if "split" in attributes:
            notes.append(_split_note(attributes["split"]))
        clutter = sorted(self._report.clutter, key=lambda issue: issue.files)
        are_vectors = samples.ndim == 2
        return Dataset(
            self.name,
            np.empty((len(samples), 0, 0), np.uint8) if are_vectors else samples,
            people,
            files,
            copies,
            attributes,
            tuple(map(_legible, issues)),
            tuple(map(_legible, clutter)),
            tuple(map(shown, notes)),
            places[order],
            samples if are_vectors else None,
            alignment,
        ).with_embeddings({name: vectors[order] for name, vectors in self._embeddings.items()})

    def candidates(self, **reading: Any) -> Iterator[Dataset]:
        """The set as `reading` says and then, where that leaves a guess to the reader, under the other guesses.

        A result holds no guess, and its sender's release may have made another.
        """
        guesses: list[dict[str, Any]] = [{}]
        with suppress(DatasetError):
            labelling = self.labelling(**reading)
            others = [key for key in labelling.offered if key != clear_key(labelling.readings)]
            guesses += [{"labels": key} for key in others[:_MOST_TRIED] if "labels" not in reading]
        if self.samples.are_vectors and "vectors" not in reading:
            guesses += [guess | {"vectors": False} for guess in guesses]
        for guess in guesses:
            with suppress(DatasetError):
                yield self.dataset(**guess, **reading)

    def places(self, encoding: str | None = None) -> np.ndarray:
        """Each sample's row in its arrays, or its place among the files in natural order."""
        if self._clues.rows is not None:
            return np.array(self._clues.rows)
        return _ranks([decoded(file, encoding) for file in self._files])

    def _read_issues(self, options: ReadingOptions) -> list[Issue]:
        issues = natsorted(self._report.issues, key=lambda issue: (issue.kind, issue.files[:1]))
        if options.encoding is None and (undecoded := sorted(filter(is_undecoded, self._files))):
            cause = (
                "These names are not UTF-8, so their bytes are shown. Name their encoding, as in encoding='gbk' "
                "(Chinese), 'big5', 'cp932' (Japanese), 'cp949' (Korean), 'cp866' (Russian) or 'cp850' (Western)."
            )
            issues.insert(0, Issue(UNKNOWN_ENCODING, tuple(undecoded), cause))
        return list(map(_legible, issues))


def reading_options(reading: Mapping[str, Any]) -> ReadingOptions:
    try:
        return validated(ReadingOptions, reading)
    except SpecError as error:
        raise DatasetError(str(error)) from None


def _ranks(texts: Sequence[str]) -> np.ndarray:
    places = {text: place for place, text in enumerate(in_natural_order(set(texts)))}
    return np.array([places[text] for text in texts])


def _legible(issue: Issue) -> Issue:
    return Issue(issue.kind, tuple(map(shown, issue.files)), shown(issue.cause))


def _rivals(labelling: Labelling, key: str) -> list[str]:
    """A note on the other likely readings that do not just rename this one's people."""
    own = labelling.readings[key].labels
    rivals = [
        f"from {reading.description} (labels='{other}')"
        for other, reading in labelling.readings.items()
        if reading.trust >= Trust.POSSIBLE and not same_groups(own, reading.labels)
    ]
    return [f"Other readings group the images differently: {'; '.join(rivals[:_MOST_RIVALS])}."] if rivals else []


def _losses(reading: Reading) -> list[Issue]:
    total, sides = len(reading.labels), reading.attributes.get("split", [])
    kept = {side for side, label in zip(sides, reading.labels, strict=False) if label}
    gone = [side for side in ("train", "test") if side in sides and side not in kept]
    if not gone and reading.covers:
        return []
    lost, whole = total - reading.labelled, f", among them the whole {gone[0]} side" if gone else ""
    return [Issue(MANY_LEFT_OUT, (), f"{lost:,} of {total:,} images have no label in {reading.how}{whole}.")]


def _respelt(files: list[str], written: list[str], spelt: list[str]) -> list[Issue]:
    return [
        Issue("Spelling", (file,), f"Its label '{old}' is taken as '{new}'.")
        for file, old, new in sorted(zip(files, written, spelt, strict=True))
        if old != new
    ]


def _split_note(sides: np.ndarray) -> str:
    counts = Counter(sides.tolist())
    rest = f", and {counts['']:,} on neither side" if counts[""] else ""
    return f"The set has a ready split: {counts['train']:,} training and {counts['test']:,} test images{rest}."
