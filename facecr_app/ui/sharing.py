"""The Share button: a link, and the exports."""

from collections.abc import Callable
from functools import partial
from typing import IO
from urllib.parse import urlsplit

import streamlit as st

from facecr_app import markup
from facecr_app.exports import EXPORTS, html_report
from facecr_app.settings import LOCAL_ADDRESS
from facecr_app.ui import show
from facecr_app.ui.resources import LIGHT, download_job, server, settings
from facecr_app.ui.shell import PAGES
from facecr_core.errors import LinkError
from facecr_core.evaluation.experiment import Experiment
from facecr_core.evaluation.mistakes import Mistakes
from facecr_core.formats.result import Result
from facecr_core.formats.study import Stored, results_of
from facecr_core.reporting.per_image import predictions_csv
from facecr_core.reporting.phrases import known_set, listing
from facecr_core.reporting.sharing import make_link

EXPORT_BYTES = 3 * LIGHT  # the first also loads Matplotlib


def app_address() -> str:
    """The configured address, or else the one that this visitor sees."""
    if address := settings().app_url:
        return address
    seen = urlsplit(st.context.url or LOCAL_ADDRESS)
    root, _, last = seen.path.rstrip("/").rpartition("/")
    path = root if any(page.endswith(f"/{last}.py") for page, _ in PAGES.values()) else seen.path
    return f"{seen.scheme}://{seen.netloc}{path.replace('/~/+', '')}"  # Community Cloud frames the app at /~/+/


def button(result: Stored, experiment: Experiment | None, name: str) -> None:
    with st.popover("Share", icon=":material/share:", type="primary", width="stretch", key=f"share-{name}"):
        _link(result)
        show.label("Export")
        download = partial(st.download_button, on_click="ignore", icon=":material/download:")
        has_faces = experiment is not None and experiment.dataset.vectors is None
        with_faces = has_faces and st.checkbox("Put sample faces in the report", key=f"faces-{name}")
        with st.container(horizontal=True):
            for suffix, (title, mime, render) in EXPORTS.items():
                data: Callable[[], bytes] = partial(server().download, partial(_export, render, result), EXPORT_BYTES)
                if experiment and isinstance(result, Result) and with_faces and render is html_report:
                    data = download_job(partial(_report_with_faces, result), experiment)
                download(title, data, f"facecr{suffix}", mime, key=f"{name}{suffix}")
            if experiment and isinstance(result, Result):
                data = download_job(partial(_predictions, result), experiment)
                download("Predictions (CSV)", data, "facecr-predictions.csv", "text/csv", key=f"{name}-predictions")


def _link(result: Stored) -> None:
    show.label("Link for reviewers")
    address = app_address()
    try:
        st.code(make_link(result, address), language=None)
    except LinkError as error:
        show.notice(f"{error} Reviewers open that on the Review screen.", "warning")
        return
    results = results_of(result)
    said = ["It carries the settings and the figures, but no pixels, file names or person names."]
    if names := list(dict.fromkeys(each.spec.name for each in results if each.spec.name)):
        said.append(f"It calls the faces {listing(names)}.")
    elif not known_set(results[0]):
        said.append("It has no name for the faces. To give them one, use the Dataset screen.")
    if names := list(dict.fromkeys(name for each in results for name in each.embeddings_digests)):
        said.append(f"It calls the embeddings {listing(names)}.")
    if urlsplit(address).hostname in ("localhost", "127.0.0.1"):
        said.append("It points at this computer. To point it at a public FaceCR, set FACECR_APP_URL before starting.")
    show.quiet(*said)


def _export(render: Callable[[Stored], bytes], result: Stored, file: IO[bytes]) -> None:
    file.write(render(result))


def _predictions(result: Result, experiment: Experiment, file: IO[bytes]) -> None:
    file.write(predictions_csv(result, experiment).encode("utf-8-sig"))


def _report_with_faces(result: Result, experiment: Experiment, file: IO[bytes]) -> None:
    mistakes = Mistakes(experiment, result, len(experiment.points) - 1)
    file.write(html_report(result, markup.faces((mistakes.face(at), mistakes.truth(at)) for at in mistakes.samples(8))))
