"""The views of the Recognition screen. Each adds its part to a spec."""

from bisect import bisect_left
from math import prod
from typing import Any

import numpy as np
import streamlit as st

from facecr_app.ui import controls, methods
from facecr_app.ui.datasets import Faces
from facecr_app.ui.resources import run_limit
from facecr_core.data import Dataset
from facecr_core.errors import SpecError
from facecr_core.evaluation.cost import estimate
from facecr_core.evaluation.spec import Spec
from facecr_core.formats.model import validated
from facecr_core.methods import declared
from facecr_core.reporting.phrases import axis_title
from facecr_core.titles import show_value

Fields = dict[str, Any]
BY_DIMS, BY_TRAINING, BY_PARAMETER, CURVES, OPEN_SET = VIEWS = (
    "Dimensions",
    "Training size",
    "Parameters",
    "Ranks and errors",
    "Open set",
)


def dimension_sweep(dataset: Dataset, fields: Fields) -> Fields:
    """The usual dimensions, up to what the training images span."""
    if not any(method.moved_by("dims") for method in _methods(fields)):
        raise SpecError("None of these methods has dimensions to vary. Add one that does, such as CRC_RLS.")
    people = len(np.unique(dataset.labels))
    train = min(len(dataset), people * fields["split"].get("train_per_person", len(dataset)))
    most = max(1, min(train - 1, prod(fields["size"] or dataset.samples.shape[1:]), 300))
    return {"dims": [*(dims for dims in (10, 20, 40, 80, 120, 200) if dims < 0.9 * most), most]}


def training_sweep(faces: Faces) -> Fields:
    """By default, up to the most training images on which the usual methods fit this server."""
    most = controls.most_per_person(faces.dataset)
    usual_methods = [methods.entry(key) for key in methods.DEFAULTS]

    def is_too_large(size: int) -> bool:
        experiment = faces.experiment(methods=usual_methods, split={"train_per_person": size})
        return estimate(experiment).bytes > run_limit().bytes

    top = min(most, 32)
    if is_too_large(top):
        top = max(1, bisect_left(range(1, top), True, key=is_too_large))
    usual = np.unique(np.geomspace(1, top, 6).round().astype(int)).tolist()
    return {"train_per_person": controls.training_sizes(usual, f"training-sizes-{most}", most)}


def parameter_sweep(fields: Fields) -> Fields:
    """One numeric parameter of the chosen methods for a curve, or two for a heat map."""
    kinds = {
        address: kind
        for method in _methods(fields)
        for address, kind in declared(method.entries).items()
        if kind.number_type
    }
    if not kinds:
        raise SpecError("None of these methods has a numeric parameter. Add one that has, such as KCRC.")
    start = [address for address in ("kpca.gamma", "crc.lam") if address in kinds] or list(kinds)[:1]
    help = "One gives a curve, and two a heat map."
    chosen = st.multiselect(
        "Parameters to vary",
        kinds,
        start,
        axis_title,
        key=f"varied-{'-'.join(kinds)}",
        help=help,
        max_selections=2,
        **controls.KEEP,
    )
    if not chosen:
        raise SpecError("Choose a parameter to vary.")
    sweep = {}
    for column, address in zip(st.columns(len(chosen)), chosen, strict=True):
        kind = kinds[address]
        with column:
            usual = [show_value(value) for value in sorted(kind.grid)]
            sweep[address] = controls.numbers(
                f"Values of {axis_title(address)}", usual, usual, f"values-{address}", kind.number_type
            )
    return sweep


def open_set(fields: Fields) -> Fields:
    left, right = st.columns(2)
    withheld = left.slider("People withheld", 10, 70, 30, 5, "%d%%", key="withhold", **controls.KEEP)
    help = "Each method's threshold is set so that at most this share of the strangers' images get a name."
    accepted = right.select_slider(
        "Strangers accepted", (1, 2, 5, 10, 20, 50, 100), 10, "{}%".format, key="accepted", help=help, **controls.KEEP
    )
    return {"split": fields["split"] | {"withhold": withheld / 100, "strangers_accepted": accepted / 100}}


def _methods(fields: Fields) -> tuple:
    return validated(Spec, {"methods": fields["methods"]}).methods
