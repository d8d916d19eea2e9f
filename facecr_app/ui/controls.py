"""Controls that write parts of a spec. Screens share their keys, so a setting survives a change of screen."""

from typing import Any

import numpy as np
import streamlit as st

from facecr_app.ui import methods, show, uploads
from facecr_app.ui.datasets import OCCLUDER
from facecr_app.ui.parameters import WIDTH
from facecr_core.data import Dataset
from facecr_core.errors import SpecError
from facecr_core.evaluation.experiment import default_size
from facecr_core.evaluation.spec import Spec
from facecr_core.formats.model import PRIVATE, validated
from facecr_core.formats.protocol import PERSON, PICTURES
from facecr_core.methods import METHODS
from facecr_core.papers.presets import PRESETS, Preset, face_set_of
from facecr_core.steps.parameters import AUTO
from facecr_core.steps.projections import AUTO_LEAST, AUTO_MOST, AUTO_SHARE

Fields = dict[str, Any]
KEEP: Fields = {"persist_state": "session"}
NARROW: Fields = {**KEEP, "width": WIDTH}
DIMENSIONS = (5, 10, 20, 30, 40, 54, 80, 100, 120, 150, 200, 250, 300, 400, 600)
DAMAGE = {
    "none": "None",
    "pixels": "Random pixels",
    "block": "Block",
    "noise": "Gaussian noise",
    "eyes": "Band over the eyes",
    "mouth": "Band over the mouth",
}
SPLITS = {
    "random": "At random",
    "first": "Each person's first",
    "kfold": "5-fold cross-validation",
    "given": "Published splits",
}
SMALL_SET = 500


def most_per_person(dataset: Dataset) -> int:
    """The most training images per person that leave a typical person one to test."""
    counts = np.unique(dataset.labels[np.unique(dataset.copies)], return_counts=True)[1]
    return int(np.median(counts[counts > 1])) - 1 if counts.max() > 1 else 1


def dimensions(key: str = "dims") -> int | None:
    """None leaves each method its default."""
    help = (
        f"How many eigenfaces or kernel components are kept. Auto keeps {AUTO_SHARE:.0%} of the number of training "
        f"images, but at least {AUTO_LEAST} and at most {AUTO_MOST}. Methods that work on pixels or regions ignore it."
    )
    chosen = st.select_slider("Dimensions", (AUTO, *DIMENSIONS), AUTO, key=key, help=help, **KEEP)
    return chosen if isinstance(chosen, int) else None


def split(dataset: Dataset) -> Fields:
    if "split" in dataset.attributes and st.toggle("Use the dataset's own split", True, key="own-split", **KEEP):
        return {"kind": "metadata"}
    most = most_per_person(dataset)
    unused = most < 2 or st.session_state.get("split-kind") in ("kfold", "given")
    default, label = min(5, (most + 1) // 2), "Training images per person"
    return {
        "train_per_person": st.slider(label, 1, max(most, 2), default, key=f"train-{most}", disabled=unused, **KEEP)
    }


def repeats(dataset: Dataset | None, default: int, large_default: int = 1) -> int:
    """Each screen has its own default, for small and for large datasets, until the visitor chooses for all."""
    start = default if dataset is None or len(dataset) <= SMALL_SET else large_default
    st.session_state["repeats"] = st.session_state.get("repeats-chosen", start)
    return st.number_input(
        "Repeats",
        1,
        50,
        key="repeats",
        help="Each repeat draws its own split and damage. One split alone can be lucky.",
        on_change=lambda: st.session_state.update({"repeats-chosen": st.session_state["repeats"]}),
    )


def numbers(label: str, options: list[str], start: list[str], key: str, kind: Any = int) -> list[Any]:
    """Several numbers, in rising order. The visitor can type more."""
    typed = st.multiselect(
        label, options, start, key=key, accept_new_options=True, placeholder="Choose or type", **KEEP
    )
    try:
        values = sorted({kind(each) for each in typed})
    except ValueError:
        raise SpecError(
            f"{label}: each must be a {'whole ' if kind is int else ''}number, with a point for decimals."
        ) from None
    if not values:
        raise SpecError(f"{label}: choose at least one.")
    return values


def training_sizes(start: list[int], key: str, most: int = 10) -> list[int]:
    options = sorted({*start, *range(1, min(most, 32) + 1)})
    return numbers("Training images per person", [*map(str, options)], [*map(str, start)], key)


def damage() -> Fields:
    """The kind and level of damage, in two columns."""
    left, right = st.columns(2)
    kind = left.selectbox("Damage to test faces", DAMAGE, format_func=DAMAGE.__getitem__, key="damage", **KEEP)
    if kind == "none":
        return {}
    return {"kind": kind, "level": right.slider("Level", 0, 90, 30, 5, "%d%%", key="level", **KEEP) / 100}


def occluder() -> str:
    titles = {**{name: f"A {name}" for name in PICTURES}, PRIVATE: "My own picture"}
    choice = st.selectbox("Picture in the block", titles, format_func=titles.__getitem__, key="occluder", **KEEP)
    if choice != PRIVATE:
        return choice
    if (picture := uploads.picture("Your picture", OCCLUDER)) is None:
        show.quiet("Until you add one, a temple is used.")
        return PICTURES[0]
    show.faces([(picture, "Your picture is in use")])
    return choice


def preset(dataset: Dataset, topic: str, start_on_one: bool = False) -> Preset | None:
    """One click for a published protocol, when the dataset is one that has them."""
    face_set = face_set_of(dataset)
    suited = {name: each for name, each in PRESETS.items() if (each.face_set, each.topic) == (face_set, topic)}
    if not suited:
        return None
    titles = {"own": "My own", **{name: each.title for name, each in suited.items()}}
    default, key = next(iter(suited)) if start_on_one else "own", f"preset-{face_set}-{topic}"
    return suited.get(
        st.pills("Protocol", titles, default=default, required=True, format_func=titles.__getitem__, key=key, **KEEP)
        or ""
    )


def preset_fields(chosen: Preset, swept: bool = True) -> Fields:
    """The preset's spec, with a choice of methods. Its own keep their published settings, but for the visitor's."""
    fields = chosen.spec.model_dump(exclude_none=True, exclude={"curves"})
    own = {entry["name"]: entry for entry in fields["methods"]}
    keys = methods.require_some(methods.choose(tuple(own), f"methods-{chosen.title}"))
    size, attribute = fields["methods"][0].get("size"), chosen.spec.target != PERSON
    entries = [
        (own.get(key) or methods.sized(methods.entry(key), size)) | methods.own_values(key, attribute) for key in keys
    ]
    methods.own_values_notice(keys, attribute)
    moving = validated(Spec, {"methods": entries}).methods
    sweep = {
        axis: values
        for axis, values in fields["sweep"].items()
        if axis == "level" or any(each.moved_by(axis) for each in moving)
    }
    return fields | {"methods": entries, "sweep": sweep if swept else {}}


def advanced(
    dataset: Dataset,
    parts: Fields,
    keys: list[str] | None = None,
    dims: int | None = None,
    attribute: bool = False,
    twins: bool = True,
) -> Fields:
    """The folded-away settings: the spec's split, size and seed, and the parameters of the methods in `keys`."""
    if keys is not None:
        methods.require_some(keys)
    with st.expander("Advanced settings"):
        with st.container(horizontal=True):
            seed = st.number_input("Seed", 0, 2**32 - 1, 0, key="seed", **NARROW)
            size = _image_size(dataset) if dataset.vectors is None else None
            fields: Fields = {"split": _kind_of_split(parts), "size": size, "seed": seed}
        if fields["split"].get("kind") == "given" and not uploads.published_splits():
            fields["split"] = parts
        if keys is None:
            return fields
        again = _twins() if twins else []
        entries = [methods.adjustable_entry(key, dims, attribute) for key in keys]
        entries += [methods.adjustable_entry(key, dims, attribute, second=True) for key in again]
    methods.own_values_notice(keys, attribute)
    return fields | {"methods": entries}


def _image_size(dataset: Dataset) -> list[int]:
    return [
        st.number_input(label, 4, 512, min(side, 512), key=f"{label}-{side}", **NARROW)
        for label, side in zip(("Image height", "Image width"), default_size(dataset), strict=True)
    ]


def _twins() -> list[str]:
    help = "To compare two settings of one method."
    return st.multiselect("Run a second time", METHODS, [], methods.title, key="twins", help=help, **KEEP)


def kind_for_sweep() -> Fields:
    """The split of a sweep of training sizes, which only two kinds have."""
    key, kinds = "sweep-kind", ("random", "first")
    st.session_state[key] = "first" if st.session_state.get("split-kind") == "first" else "random"
    kind = st.selectbox(
        "Training images",
        kinds,
        format_func=SPLITS.__getitem__,
        key=key,
        on_change=lambda: st.session_state.update({"split-kind": st.session_state[key]}),
        width=230,
    )
    return {"kind": kind}


def _kind_of_split(parts: Fields) -> Fields:
    if not parts:
        return kind_for_sweep()
    if "train_per_person" not in parts:
        return parts
    kind = st.selectbox("Training images", SPLITS, format_func=SPLITS.__getitem__, key="split-kind", width=230, **KEEP)
    if kind in ("random", "first"):
        return parts | {"kind": kind}
    files = {"files": PRIVATE, "every_file": True} if kind == "given" else {}
    return {key: value for key, value in parts.items() if key != "train_per_person"} | {"kind": kind, **files}
