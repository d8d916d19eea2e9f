"""A visitor's own method: hand out the split, and take predictions back."""

from functools import partial

import streamlit as st

from facecr_app.ui import show
from facecr_app.ui.resources import download_job, on_worker, server, visitor
from facecr_app.ui.uploads import Uploader
from facecr_core.data import LIMITS
from facecr_core.errors import FaceCRError
from facecr_core.evaluation.cost import MB
from facecr_core.evaluation.experiment import Experiment
from facecr_core.evaluation.handout import HANDOUTS, handout_bytes
from facecr_core.evaluation.predictions import read_predictions
from facecr_core.formats.methods import MethodSpec
from facecr_core.formats.model import PRIVATE, validated
from facecr_core.formats.result import Result

MOST_METHODS = 6
TAKEN = "own-method-taken"


def own_method(experiment: Experiment, result: Result) -> None:
    if taken := st.session_state.pop(TAKEN, None):
        show.notice(taken, "success")
    with st.expander("Add my own method"):
        st.markdown(
            "1. Download this exact split, with its damaged test images.\n"
            "2. Run your method on it, in MATLAB, PyTorch or anything else, and write its `predictions.csv`.\n"
            "3. Upload that file. Your method joins the ranking, tests, link and exports, marked as external."
        )
        _downloads(experiment)
        _upload(experiment)
    _list(result)


def _downloads(experiment: Experiment) -> None:
    host, (size, needs) = server(), handout_bytes(experiment)
    if max(size, needs) > host.account.limit():
        show.notice(
            "This split is too large to download here. Lower the repeats, or export its spec and use `facecr split`.",
            "warning",
        )
        return
    with st.container(horizontal=True):
        for suffix, write in HANDOUTS.items():
            if suffix == ".zip" and experiment.dataset.vectors is not None:
                continue
            label = "Download the split" if suffix == ".zip" else f"As one {suffix}"
            job = download_job(partial(write, store=host.store), experiment, needs)
            st.download_button(label, job, f"facecr-split{suffix}", on_click="ignore", icon=":material/download:")


def _upload(experiment: Experiment) -> None:
    held = visitor().predictions
    name = st.text_input("Name of your method", "My method", 60, key="own-name", persist_state="session").strip()
    uploader = Uploader("Your predictions.csv", "upload-predictions", max_upload_size=LIMITS.table_bytes // MB)
    for _, data in uploader.files:
        try:
            if not name:
                raise FaceCRError("Give your method a name, then upload its predictions again.")
            validated(MethodSpec, {"name": name, "predictions": PRIVATE})
            if len({*held, name}) > MOST_METHODS:
                raise FaceCRError(f"At most {MOST_METHODS} external methods fit. Remove one first.")
            given = on_worker(partial(read_predictions, data, experiment))
        except FaceCRError as error:
            uploader.finish(error)
        replaced = " They replace its earlier ones for this split." if given.keys() & held.get(name, {}).keys() else ""
        held[name] = held.get(name, {}) | given
        st.session_state[TAKEN] = (
            f"{name}: {len(given):,} predictions were taken, and are in the ranking above.{replaced}"
        )
        uploader.finish()


def _list(result: Result) -> None:
    held, shown = visitor().predictions, {method.name for method in result.spec.methods if method.external}
    for name in list(held):
        with st.container(horizontal=True, vertical_alignment="center"):
            where = (
                "in this result"
                if name in shown
                else "not here, as its predictions are for another dataset, split or damage"
            )
            show.quiet(f"Your method {name} is {where}.")
            st.button("Remove", f"remove-outside-{name}", on_click=_remove, args=(name,), icon=":material/delete:")


def _remove(name: str) -> None:
    visitor().predictions.pop(name, None)
