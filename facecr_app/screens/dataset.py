"""What the Dataset screen shows of a set."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import streamlit as st

from facecr_app.charts.model import BLUE, Axis, Chart, Look, Series, categories
from facecr_app.screens import dataset_faces
from facecr_app.ui import datasets, show, uploads
from facecr_app.ui.embeddings import added, take_out
from facecr_core.data import Dataset
from facecr_core.data.report import SERIOUS
from facecr_core.images import resize, shrink_to
from facecr_core.reporting.table import Table

MOST_WARNINGS = 4
FIRST_VALUES = 6
MOST_FACES = 70
THUMBNAIL_PIXELS = 12_000
_ARGUMENT = re.compile(r" \((labels|vectors)=[^()]*\)")  # for the API; here there are controls


def overview(faces: datasets.Faces) -> None:
    dataset = faces.dataset
    serious = [issue for issue in dataset.issues if issue.kind in SERIOUS]
    with st.container(horizontal=True, vertical_alignment="center"):
        show.notice(f"{faces.name}: {dataset.summary}.", "info" if serious else "success")
        if faces.upload:
            st.button("Remove", icon=":material/delete:", on_click=datasets.remove, args=(faces.key,))
    for issue in serious[:MOST_WARNINGS]:
        show.notice(f"{issue.kind}. {replace(issue, files=issue.files[:1])}", "warning")
    show.quiet(*(_ARGUMENT.sub("", note) for note in dataset.notes), f"Fingerprint: {dataset.fingerprint}")
    if dataset.alignment:
        dataset_faces.before_and_after(dataset, _spread(dataset, 4))
    else:
        thumbnails(dataset, _spread(dataset, 9), dataset.labels)


def _spread(dataset: Dataset, count: int) -> np.ndarray:
    return np.unique(np.linspace(0, len(dataset) - 1, count).astype(int))


def embeddings(faces: datasets.Faces) -> None:
    held = faces.dataset.embeddings
    with st.expander("Embeddings from a deep network", expanded=bool(held)):
        for name, vectors in held.items():
            with st.container(horizontal=True, vertical_alignment="center"):
                show.text(f"{name}: {vectors.shape[1]:,} values an image. Choose a classifier on them under Methods.")
                if name in added(faces.key):
                    st.button(
                        "Take out", f"embeddings-{name}", on_click=take_out, args=(faces.key, name), type="tertiary"
                    )
        uploads.embeddings(faces, "A .npz, .mat or .csv file with each image's file name and its vector")


def thumbnails(dataset: Dataset, rows: np.ndarray, captions: np.ndarray) -> None:
    if dataset.vectors is None and len(rows):
        images = resize(dataset.images, shrink_to(dataset.size, THUMBNAIL_PIXELS), rows)
        show.faces(zip(images, (caption.rpartition("/")[2] for caption in captions[rows].tolist()), strict=True))


def gallery(dataset: Dataset) -> None:
    st.subheader("Gallery", anchor=False)
    person = st.selectbox("Person", list(dict.fromkeys(dataset.labels.tolist())), width=260)
    rows = np.flatnonzero(dataset.labels == person)
    thumbnails(dataset, rows[:MOST_FACES], dataset.files)
    if dataset.vectors is not None:
        starts = [[f"{value:.4g}" for value in dataset.vectors[row, :FIRST_VALUES]] for row in rows[:MOST_FACES]]
        header = ["Sample", *(f"Value {number}" for number in range(1, len(starts[0]) + 1))]
        show.table(
            Table(header, [[file, *start] for file, start in zip(dataset.files[rows].tolist(), starts, strict=False)])
        )
        show.quiet("Pictures need images. These are the first values of each vector.")
    if len(rows) > MOST_FACES:
        show.quiet(f"The first {MOST_FACES} of {len(rows):,}.")


def make_up(dataset: Dataset) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        sizes = Counter(Counter(dataset.labels.tolist()).values())
        counts = sorted(sizes)
        bars = Series(
            Look(colour=BLUE), "bars", range(len(counts)), [sizes[n] for n in counts], width=min(0.8, 0.2 * len(counts))
        )
        show.chart(
            Chart("Images per person", categories("Images", [*map(str, counts)]), Axis("People"), [bars], height=240)
        )
    with right:
        show.label("Attributes")
        show.table(Table(["Name", "Values (images)"], [[name, dataset.tally(name)] for name in dataset.attributes]))
        if not dataset.attributes:
            show.quiet("None. A table can add them, such as gender or a train/test column.")
