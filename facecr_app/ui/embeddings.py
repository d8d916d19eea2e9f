"""Embeddings that a visitor has added to a set."""

from typing import NamedTuple

import numpy as np
import streamlit as st

from facecr_core.data import Dataset

ADDED = "added-embeddings"


class Added(NamedTuple):
    files: np.ndarray
    vectors: np.ndarray

    def following(self, files: np.ndarray) -> np.ndarray:
        """Another reading of the labels puts the same files in another order."""
        if np.array_equal(files, self.files):
            return self.vectors
        rows = {file: row for row, file in enumerate(self.files.tolist())}
        padded = np.vstack([self.vectors, np.full_like(self.vectors[:1], np.nan)])
        return padded[[rows.get(file, -1) for file in files.tolist()]]


def added(key: str) -> dict[str, Added]:
    """By name, for the set of this key."""
    return st.session_state.setdefault(ADDED, {}).setdefault(key, {})


def take_out(key: str, name: str) -> None:
    added(key).pop(name, None)


def joined(key: str, dataset: Dataset) -> Dataset:
    return dataset.with_embeddings({name: each.following(dataset.files) for name, each in added(key).items()})
