"""Run a spec that its user trusts. Only this module opens the paths and imports the code that a spec names."""

import runpy
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from sklearn.base import clone

from facecr_core.data import Dataset, load_dataset, read_image
from facecr_core.errors import FaceCRError, SpecError
from facecr_core.evaluation.background import background_control
from facecr_core.evaluation.cluster import on_cluster
from facecr_core.evaluation.experiment import Experiment, Task
from facecr_core.evaluation.given import parts_of, read_split_path
from facecr_core.evaluation.journal import Journal
from facecr_core.evaluation.parallel import spread
from facecr_core.evaluation.plan import Job, JobRunner, planned
from facecr_core.evaluation.predictions import read_predictions
from facecr_core.evaluation.spec import Spec
from facecr_core.evaluation.spec_file import spec_from_toml
from facecr_core.evaluation.study_spec import StudySpec, is_study, specs_of
from facecr_core.evaluation.summary import summarise
from facecr_core.evaluation.workers import Worker, started
from facecr_core.fitting.store import Store
from facecr_core.formats.methods import MethodSpec
from facecr_core.formats.model import PRIVATE, validated
from facecr_core.formats.protocol import PICTURES
from facecr_core.formats.result import Cell, Result
from facecr_core.formats.spec import PROTOCOL_AXES, FrozenSpec
from facecr_core.formats.study import Study

Progress = Callable[[int, int], None]  # cells finished, cells in all
Helpers = Sequence[Worker] | str  # local workers, or the address of a Dask scheduler


def load_spec(path: str | Path) -> Spec | StudySpec:
    """Read a TOML spec or study. The paths in it are taken from its own folder."""
    parsed = spec_from_toml(Path(path).read_bytes())
    specs = tuple(_anchored(spec, Path(path).parent) for spec in specs_of(parsed))
    return parsed.model_copy(update={"specs": specs}) if isinstance(parsed, StudySpec) else specs[0]


def _anchored(spec: Spec, folder: Path) -> Spec:
    data = spec.model_dump()

    def anchored(name: str, *keep: str) -> str:
        return name if name in (PRIVATE, *keep) else str(folder / Path(name.replace("\\", "/")).expanduser())

    if "files" in data["split"]:
        data["split"]["files"] = anchored(data["split"]["files"])
    data["dataset"] = "orl" if data["dataset"].lower() == "orl" else anchored(data["dataset"])
    data["table"] = data["table"] and anchored(data["table"])
    data["embeddings"] = data["embeddings"] and {name: anchored(path) for name, path in data["embeddings"].items()}
    data["corruption"]["picture"] = anchored(data["corruption"]["picture"], *PICTURES)
    for method in data["methods"]:
        if method["predictions"]:
            method["predictions"] = anchored(method["predictions"])
        if ".py:" in (method["estimator"] or ""):
            method["estimator"] = anchored(method["estimator"])
    return validated(Spec, data)


def run(
    spec: FrozenSpec | StudySpec | Mapping[str, Any],
    dataset: Dataset | None = None,
    *,
    estimators: Mapping[str, Any] | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Any:
    """Run an experiment for its `Result`, or a study for its `Study`. Either may be given as its keys in a dict.

    `dataset` stands in for the one that a spec names. `estimators` adds scikit-learn-style estimators, by name.
    """
    if isinstance(spec, Mapping) and is_study(spec):
        spec = validated(StudySpec, dict(spec))
    if isinstance(spec, StudySpec) and dataset is not None:
        raise SpecError("A study names its own datasets, so it takes no other.")
    with started(1 if scheduler else jobs) as workers:
        if isinstance(spec, StudySpec):
            results = execute_all(prepare_all(spec.specs, estimators), scheduler or workers, progress)
            return Study(title=spec.title, results=results)
        return execute(prepare(spec, dataset, estimators), scheduler or workers, progress)


def prepare_all(
    specs: Sequence[Spec], estimators: Mapping[str, Any] | None = None, progress: Progress | None = None
) -> list[Experiment]:
    """Every fault shows before any work. A dataset that several specs read alike is loaded once."""
    loaded: dict[str, Dataset] = {}
    experiments = []
    for spec in specs:
        try:
            if (key := repr((spec.dataset, spec.reading))) not in loaded:
                loaded[key] = dataset_of(spec, progress)
            experiments.append(prepare(spec, loaded[key], estimators))
            experiments[-1].check_splits()
        except FaceCRError as error:
            raise type(error)(f"{spec.name}: {error}" if len(specs) > 1 else error) from None
    return experiments


def prepare(
    spec: FrozenSpec | Mapping[str, Any], dataset: Dataset | None = None, estimators: Mapping[str, Any] | None = None
) -> Experiment:
    objects = dict(estimators or {})
    checked = _with_estimators(
        spec.model_dump(exclude_none=True) if isinstance(spec, FrozenSpec) else dict(spec), objects
    )
    for method in checked.methods:
        if PRIVATE in (method.estimator, method.predictions) and method.name not in objects:
            key = "estimator" if method.estimator else "predictions"
            raise SpecError(
                f"The external method '{method.name}' cannot run: an exported spec does not carry its {key}. In the "
                f'spec, replace {key} = "{PRIVATE}" by where it is, or take the method out.'
            )
    experiment = bind(checked, dataset)
    methods = experiment.spec.methods
    experiment.estimators = {
        **{name: partial(_configured, estimator) for name, estimator in objects.items()},
        **{m.name or "": _factory(m) for m in methods if m.estimator not in (None, PRIVATE)},
    }
    experiment.predictions = {m.name or "": _read(m, experiment) for m in methods if m.predictions}
    return experiment


def _with_estimators(fields: dict[str, Any], estimators: dict[str, Any]) -> Spec:
    """The spec with these estimators among its methods. An axis that moves nothing else may name their parameters."""
    if not estimators or not isinstance(fields.get("methods", ()), list | tuple):
        return validated(Spec, fields)
    listed = list(fields.get("methods", ()))
    named = {entry.get("name") for entry in listed if isinstance(entry, Mapping) and entry.get("estimator") == PRIVATE}
    added: list[dict[str, Any]] = [{"name": name, "estimator": PRIVATE} for name in estimators if name not in named]
    sweep = fields["sweep"] if isinstance(fields.get("sweep"), Mapping) else {}
    own = {axis: values for axis, values in sweep.items() if axis in PROTOCOL_AXES}
    methods = validated(Spec, fields | {"methods": listed + added, "sweep": own}).methods
    for axis in [axis for axis in sweep if axis not in own and not any(m.moved_by(axis) for m in methods)]:
        for entry in added:
            if axis in getattr(estimators[entry["name"]], "get_params", dict)():
                entry[axis] = PRIVATE  # each point has its own value
    return validated(Spec, fields | {"methods": listed + added})


def _configured(estimator: Any, /, **arguments: Any) -> Any:
    fresh = clone(estimator, safe=False)
    if arguments:
        fresh.set_params(**arguments)
    return fresh


def dataset_of(spec: FrozenSpec, progress: Progress | None = None) -> Dataset:
    if spec.dataset == PRIVATE:
        raise SpecError(
            "This experiment ran on its author's own dataset. Give that dataset's path, in the spec or with --dataset."
        )
    return load_dataset(spec.dataset, progress=progress, **spec.reading)


def bind(spec: Spec, dataset: Dataset | None = None) -> Experiment:
    """The experiment with its images, but without its outside methods."""
    picture = spec.corruption.picture
    own_picture = None if picture in (PRIVATE, *PICTURES) else read_image(Path(picture).read_bytes())
    dataset, files = dataset_of(spec) if dataset is None else dataset, getattr(spec.split, "files", None)
    if files == PRIVATE:
        raise SpecError(
            f'An exported spec does not say where its published splits are. Replace files = "{PRIVATE}" by their path.'
        )
    given = parts_of(read_split_path(Path(files)), dataset) if files else ()
    return Experiment(spec, dataset, own_picture, given=given)


def execute(experiment: Experiment, helpers: Helpers = (), progress: Progress | None = None) -> Result:
    return execute_all([experiment], helpers, progress)[0]


def execute_all(
    experiments: Sequence[Experiment],
    helpers: Helpers = (),
    progress: Progress | None = None,
    journals: Sequence[Journal] = (),
) -> list[Result]:
    """Run whatever the experiments' `journals` do not hold yet, with one count of progress."""
    cells = [journal.read() for journal in journals] or [[] for _ in experiments]
    jobs = planned(experiments, map(_waiting, experiments, cells))
    kept = sum(map(len, cells))
    progress = progress or (lambda done, total: None)
    progress(kept, kept + len(jobs))
    arriving = _finished(experiments, jobs, helpers)
    # Workers are busy meanwhile, as they are while all but the last result are summed up.
    controls = [background_control(experiment, Store(0)) for experiment in experiments]
    missing = Counter(job.experiment for job in jobs)

    @cache
    def result(index: int) -> Result:
        return summarise(experiments[index], cells[index], controls[index])

    for done, (job, cell) in enumerate(arriving, kept + 1):
        cells[job.experiment].append(cell)
        if journals:
            journals[job.experiment].add(cell)
        progress(done, kept + len(jobs))
        missing[job.experiment] -= 1
        if not missing[job.experiment]:
            result(job.experiment)
    return [result(index) for index in range(len(experiments))]


def _waiting(experiment: Experiment, cells: list[Cell]) -> list[Task]:
    finished = {(cell.method, cell.point, cell.repeat) for cell in cells}
    return [task for task in experiment.tasks() if task not in finished]


def _finished(experiments: Sequence[Experiment], jobs: list[Job], helpers: Helpers) -> Iterator[tuple[Job, Cell]]:
    if isinstance(helpers, str):
        return on_cluster(experiments, jobs, helpers)
    if helpers:
        return spread(experiments, jobs, helpers)
    run_job = JobRunner()
    return ((job, run_job(experiments[job.experiment], job)) for job in jobs)


def _factory(method: MethodSpec) -> Callable[..., Any]:
    source, _, name = (method.estimator or "").rpartition(":")
    try:
        factory = runpy.run_path(source)[name] if source.endswith(".py") else resolve_name(method.estimator or "")
        factory(**method.arguments or {})
    except Exception as error:
        raise SpecError(
            f"The estimator '{method.estimator}' cannot be built: {type(error).__name__}: {error}"
        ) from error
    return factory


def _read(method: MethodSpec, experiment: Experiment) -> dict[str, str]:
    path = Path(method.predictions or "")
    try:
        return read_predictions(path.read_bytes(), experiment)
    except FaceCRError as error:
        raise SpecError(f"{path.name}: {error}") from None
