"""Feature vectors that were computed elsewhere, joined to a set's images by file name."""

from collections.abc import Sequence

import numpy as np

from facecr_core.data.arrays.pairing import as_texts
from facecr_core.data.arrays.variables import read_variables
from facecr_core.data.labels.file_index import FileIndex
from facecr_core.data.limits import Allowance, Limits
from facecr_core.data.sources.entries import Entry
from facecr_core.errors import DatasetError

_SAMPLE = 200


def read_embeddings(entry: Entry, files: Sequence[str], limits: Limits) -> np.ndarray:
    """float32 (files, features). An image without a usable vector has NaN."""
    variables = read_variables(entry, Allowance(limits))
    arrays = {name: value for name, value in variables.items() if not isinstance(value, str)}
    index = FileIndex(files)
    names = _file_names(arrays, index)
    if not names:
        unusable = "".join(f" {name}: {value}." for name, value in variables.items() if isinstance(value, str))
        raise DatasetError(
            f"No column or array in it names the images, such as '{files[0]}'. Save a list of file names beside the "
            f"vectors, as in np.savez(path, files=files, vectors=vectors).{unusable}"
        )
    vectors = _vectors(arrays, len(names))
    limits.check("array_bytes", 4 * len(files) * vectors.shape[1])
    joined = np.full((len(files), vectors.shape[1]), np.nan, np.float32)
    rows: dict[int, np.ndarray] = {}
    for name, vector in zip(names, vectors, strict=True):
        if len(found := index.find(name)) > 1:
            raise DatasetError(f"'{name}' fits {len(found)} images. Give its folder too.")
        if found and not np.array_equal(rows.setdefault(found[0], vector), vector, equal_nan=True):
            raise DatasetError(f"It has two different vectors for '{files[found[0]]}'. Keep one.")
    with np.errstate(over="ignore"):
        joined[list(rows)] = list(rows.values())
    joined[~(np.isfinite(joined).all(axis=1) & joined.any(axis=1))] = np.nan
    return joined


def _file_names(arrays: dict[str, np.ndarray], index: FileIndex) -> list[str]:
    """The list of texts that names the most images."""
    lists = [as_texts(array) for array in arrays.values() if array.ndim == 1 and array.dtype.kind in "US"]

    def named(names: list[str]) -> int:
        return len({photo for name in names[:: len(names) // _SAMPLE + 1] for photo in index.find(name)[:1]})

    return max(filter(named, lists), key=named, default=[])


def _vectors(arrays: dict[str, np.ndarray], count: int) -> np.ndarray:
    """The one matrix of numbers that has a row, or else a column, for each name."""
    matrices = {
        name: array if len(array) == count else array.T
        for name, array in arrays.items()
        if array.ndim == 2 and array.dtype.kind in "uif" and count in array.shape
    }
    if not matrices:
        raise DatasetError(f"It names {count:,} images, but has no matrix of numbers with that many rows.")
    widest = max(matrix.shape[1] for matrix in matrices.values())
    rivals = [name for name, matrix in matrices.items() if matrix.shape[1] > widest / 4]  # the rest are boxes or such
    if len(rivals) > 1:
        raise DatasetError(f"Any of {', '.join(rivals)} could be the vectors. Save each in a file of its own.")
    return matrices[rivals[0]]
