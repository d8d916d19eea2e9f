"""`facecr verify`: run each experiment of a result or a study again, on whichever given dataset is its own."""

from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path

from facecr_app import terminal
from facecr_core.data import Dataset, load_dataset, read_image, read_path
from facecr_core.data.loading import with_embeddings_from
from facecr_core.errors import DatasetError, FaceCRError
from facecr_core.evaluation.given import read_split_path
from facecr_core.evaluation.local import execute
from facecr_core.evaluation.workers import started
from facecr_core.formats.result import Result
from facecr_core.formats.study import Stored, Study, results_of, unchecked, with_results
from facecr_core.reporting.phrases import dataset_title
from facecr_core.reporting.tables import side_by_side
from facecr_core.reporting.verification import as_sent, compare, is_data_of, rerun_of, runnable

# By outcome, the gravest first: the exit code, and the colour.
OUTCOMES = {"differs": (1, "red"), "unchecked": (2, "yellow"), "changed": (3, "yellow"), "agrees": (0, "green")}


def verify_all(
    sent: Stored, datasets: list[str], embeddings: list[str], splits: list[Path], picture: Path | None, jobs: int
) -> int:
    """Print each verdict, and return the exit code of the gravest."""
    study, occluder = isinstance(sent, Study), read_image(picture.read_bytes()) if picture else None
    published, faces = [read_split_path(path) for path in splits], _Faces(datasets, embeddings)
    marked, said = [], []
    for result in results_of(sent):
        name = f"{dataset_title(result)}: " if study else ""
        try:
            runnable(result)
            experiment = rerun_of(result, faces.of(result), occluder, splits=published)
        except FaceCRError as error:
            if not study:
                raise
            marked.append(unchecked(result))
            said.append(("unchecked", f"{name}Cannot be checked. {error}"))
            continue
        with terminal.progress_bar(f"{name}running it again") as progress, started(jobs) as workers:
            fresh = execute(experiment, workers, progress)
        verdict = compare(result, fresh, experiment.dataset.name)
        if verdict.has_other_figures:
            terminal.say(f"{name}Measured here", "bold")
            terminal.show_result(fresh)
            terminal.show_table(side_by_side(result, fresh))
        marked.append(verdict.marked(result))
        said.append((verdict.standing, f"{name}{verdict}"))
    if study or not verdict.has_other_figures:
        terminal.show_stored(with_results(sent, marked))
    for outcome, words in said:
        terminal.say(words, f"bold {OUTCOMES[outcome][1]}")
    return next(code for outcome, (code, _) in OUTCOMES.items() if outcome in dict(said))


class _Faces:
    def __init__(self, paths: list[str], embeddings: list[str]) -> None:
        self._paths, self._embeddings = paths, embeddings
        for path in (*paths, *embeddings):
            if path != "orl" and not Path(path).expanduser().exists():  # an error of its own, not "another set"
                raise DatasetError(f"There is no folder or file '{path}'.")
        self._read = cache(read_path)

    def of(self, sent: Result) -> Dataset:
        faces = self._images_of(sent)
        for number, path in enumerate(self._embeddings if sent.embeddings_digests else ()):
            with suppress(DatasetError):  # they may be another set's; the verdict names those that are still missing
                faces = with_embeddings_from(faces, {f"file {number}": path})
        return faces

    def _images_of(self, sent: Result) -> Dataset:
        sources = [self._read(path, align=bool(sent.spec.align)) for path in self._paths if path != "orl"]
        found = [load_dataset("orl")] if "orl" in self._paths or sent.spec.dataset == "orl" else []
        for source in sources:
            with suppress(DatasetError):  # the sender's options need not suit another of the sets
                found.append(source.dataset(**sent.spec.reading))
        own = (faces for faces in found if is_data_of(sent, faces))
        if faces := next(filter(None, chain(own, (as_sent(sent, source) for source in sources))), None):
            return faces
        if not self._paths:
            raise FaceCRError(f"This ran on {dataset_title(sent)}, which is not bundled. Give its path with --dataset.")
        theirs = ", ".join(dataset.fingerprint[:12] for dataset in found) or "none that can be read as the sender did"
        raise FaceCRError(
            f"This is not the sender's data, whose fingerprint is {sent.fingerprint[:12]}. Given: {theirs}. "
            "If the sender added a table, put it among the files."
        )
