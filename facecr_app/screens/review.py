"""The panels of the Review screen, where links and result files open."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from facecr_app.markup import Tone
from facecr_app.ui import datasets, results, running, show, studies, uploads
from facecr_app.ui.resources import needs_of, on_worker, visitor
from facecr_core.errors import FaceCRError, LinkError, SplitsNeededError
from facecr_core.evaluation.cost import estimate
from facecr_core.evaluation.experiment import Experiment
from facecr_core.formats.result import Result
from facecr_core.formats.study import Stored, Study, results_of, unchecked, with_results
from facecr_core.reporting import tables, wording
from facecr_core.reporting.phrases import dataset_title, listing
from facecr_core.reporting.protocol import protocol_of, protocol_paragraph, tested_on
from facecr_core.reporting.sharing import PARAMETER, payload_of, read_link, result_from_json
from facecr_core.reporting.verification import Verdict, compare, rerun_of, runnable

OPENED, PASTED = "opened-result", "pasted"
UNASKED_SECONDS = 30  # a link alone may start this much work
UNCHECKED = wording.MARKS["unchecked"][1]
TONES: dict[str, Tone] = {"agrees": "success", "differs": "error", "changed": "warning", "unchecked": "warning"}


class Checked(NamedTuple):
    verdict: Verdict
    fresh: Result


class Banners:
    """What is known of each result so far. Results of which the same is said share a notice."""

    def __init__(self, sent: Stored) -> None:
        self._sent, self._place = sent, st.empty()
        self._said: list[tuple[str, Tone]] = [(UNCHECKED, "warning") for _ in results_of(sent)]
        self._draw()

    def say(self, index: int, words: str, tone: Tone) -> None:
        self._said[index] = words, tone
        self._draw()

    def _draw(self) -> None:
        about: dict[tuple[str, Tone], list[Result]] = {}
        for said, result in zip(self._said, results_of(self._sent), strict=True):
            about.setdefault(said, []).append(result)
        with self._place:
            show.notices((_about(self._sent, own, words), tone) for (words, tone), own in about.items())


def opened_result() -> Stored | None:
    if PARAMETER in st.query_params:
        try:
            st.session_state[OPENED] = read_link(st.query_params[PARAMETER])
        except LinkError as error:
            st.session_state.pop(OPENED, None)
            show.notice(str(error), "error")
    return st.session_state.get(OPENED)


def opener(folded: bool) -> None:
    with st.expander("Open another result") if folded else st.container(border=True):
        st.text_input("Paste a link", key=PASTED, on_change=_take_link)
        uploader = uploads.result_file("Or drop a result file (.json)", "upload-result")
        for _, data in uploader.files:
            st.query_params.pop(PARAMETER, None)
            st.session_state.pop(OPENED, None)  # a verdict on the previous one must not stand above this one's error
            try:
                stored = on_worker(partial(result_from_json, data, to_show=True))
            except FaceCRError as error:
                uploader.finish(error)
            st.session_state[OPENED] = stored
            uploader.finish()


def _take_link() -> None:
    pasted, st.session_state[PASTED] = st.session_state[PASTED], ""
    st.query_params[PARAMETER] = payload_of(pasted)


def examine(sent: Stored) -> Stored:
    """The sender's figures are drawn first; the check then fills in above them. Returns them with their marks."""
    parts = results_of(sent)
    if isinstance(sent, Study):
        show.heading(sent.title)
    banners, check, figures = Banners(sent), st.container(), st.empty()
    with figures.container():
        _as_sent(with_results(sent, [unchecked(result) for result in parts]), "sent")
    with check:
        checked = _check_all(sent, banners)
    marked = [
        checked[index].verdict.marked(each) if index in checked else unchecked(each) for index, each in enumerate(parts)
    ]
    if checked:
        figures.empty()  # drawn again in the same place, they would keep any elements that the first had more
        _as_sent(with_results(sent, marked), "checked")
    return with_results(sent, marked)


def _about(sent: Stored, own: list[Result], words: str) -> str:
    names = list(dict.fromkeys(map(dataset_title, own)))
    return f"{listing(names)}: {words}" if isinstance(sent, Study) else words


def _as_sent(sent: Stored, name: str) -> None:
    if isinstance(sent, Study):
        studies.figures(sent, name)
    else:
        if sent.mark:
            show.heading(wording.MARKS[sent.mark][0])
        show.text(f"{protocol_of(sent)} Tested on {tested_on(sent)}.")
        results.figures(sent, name)
    with st.expander("The full protocol"):
        show.text(protocol_paragraph(sent))


def details(sent: Stored) -> None:
    if not isinstance(sent, Study):
        results.about_methods(sent)
        return
    st.button("Add all to my study", on_click=studies.add_all, args=(sent,), icon=":material/playlist_add:")
    titles = [protocol_of(result) for result in sent.results]
    index = st.selectbox(
        "One experiment in detail", range(len(titles)), None, titles.__getitem__, placeholder="Choose one"
    )
    if index is not None:
        results.figures(sent.results[index], "detail")


def _check_all(sent: Stored, banners: Banners) -> dict[int, Checked]:
    parts, checked = results_of(sent), {}
    experiments = _experiments(sent, banners)
    seconds = sum(estimate(experiment).seconds for experiment in experiments.values())
    asked = f"check-{hash(tuple(result.spec.model_dump_json() for result in parts))}"
    long = seconds > UNASKED_SECONDS
    if not long or st.toggle(f"Check them here (about {max(1, seconds / 60):.0f} min)", key=asked):
        limit = None if long else 3 * UNASKED_SECONDS / max(len(experiments), 1)
        for index, experiment in experiments.items():
            fresh = running.run(experiment, f"check-{index}", preview=False, seconds=limit)
            if not fresh.complete:
                break
            verdict = compare(parts[index], fresh, datasets.name_of(experiment))
            checked[index] = Checked(verdict, fresh)
            banners.say(index, str(verdict), TONES[verdict.standing])
    for index, (verdict, fresh) in checked.items():
        if verdict.has_other_figures:
            show.heading(_about(sent, [parts[index]], "As sent and as measured here"))
            show.table(tables.side_by_side(parts[index], fresh))
            show.heading(_about(sent, [parts[index]], "Measured here"))
            results.figures(fresh, f"fresh-{index}")
    return checked


def _experiments(sent: Stored, banners: Banners) -> dict[int, Experiment]:
    """Those that can be run here. For the others, this asks for what is missing or says why they cannot."""
    guest, found = visitor(), {}
    no_faces: dict[str, bool] = {}  # by title: whether the sender cropped them
    no_embeddings: dict[str, datasets.Faces] = {}
    no_splits = no_picture = False
    for index, result in enumerate(results_of(sent)):
        try:
            runnable(result)
            picture = guest.pictures.get(datasets.OCCLUDER) if result.picture_digest else None
            if not (faces := datasets.of_result(result)):
                no_faces[dataset_title(result)] = bool(result.spec.align)
                continue
            if set(result.embeddings_digests.values()) - set(faces.dataset.embeddings_digests.values()):
                no_embeddings[faces.key] = faces
            no_picture = no_picture or bool(result.picture_digest)
            if result.picture_digest and picture is None:
                continue
            experiment = rerun_of(result, faces.dataset, picture, faces.owner(picture), list(guest.splits.values()))
            needs_of(experiment)
            found[index] = experiment
        except FaceCRError as error:
            no_splits = no_splits or isinstance(error, SplitsNeededError)
            banners.say(index, f"{UNCHECKED} {error}", "warning")
    if no_picture:
        uploads.picture("To check them, upload the picture with which the sender hid the faces", datasets.OCCLUDER)
    for faces in no_embeddings.values():
        uploads.embeddings(faces, "To check the methods on embeddings, upload the sender's file of them")
    if no_splits:
        uploads.published_splits()
    if no_faces:
        with st.expander("Check them with the sender's face set", expanded=bool(guest.uploads)):
            show.text(f"A link carries no images. Load {listing(list(no_faces))}, and this runs again.")
            used = {experiment.owner for experiment in found.values()}
            if others := [upload.name for upload in guest.uploads.values() if upload.id not in used]:
                show.notice(f"Not the sender's data, as the pixels or labels differ: {listing(others)}.", "warning")
            if guest.draft:
                show.notice(f"{guest.draft.name} has no labels that match. Add its table, if it has one.", "warning")
            cropped = set(no_faces.values())
            uploads.dataset(cropped.pop() if len(cropped) == 1 else "auto")
    return found
