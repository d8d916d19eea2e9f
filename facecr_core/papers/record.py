"""Measure the papers' tables, and keep the numbers: the face sets cannot ship, so a recorded run does."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

from facecr_core import __version__
from facecr_core.data.dataset import Dataset
from facecr_core.evaluation.experiment import Experiment
from facecr_core.evaluation.runner import STORE_BYTES
from facecr_core.evaluation.spec import Spec
from facecr_core.fitting.store import Store
from facecr_core.formats.model import Model
from facecr_core.formats.result import Result
from facecr_core.formats.spec import Point
from facecr_core.known_sets import FaceSet
from facecr_core.papers.presets import PRESETS
from facecr_core.papers.printed import TABLES, ZHANG, Column, PrintedTable
from facecr_core.papers.testing_kernel import GAMMAS, Scores, literal_scores
from facecr_core.reporting.sharing import result_to_json

RECORD_PATH = Path(__file__).with_name("record.json")
COST_PRESET = "ar_cost"

# What the papers leave out. The dearest axes come first, so that the rest reuse their work.
_LAMBDAS = (1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1.0)
_KERNELS = {"gamma": (0.001, 0.01, 0.1, 0.3, 1.0, 3.0), "center": (False, True)}
GRIDS: dict[str, dict[str, tuple]] = {
    "bf_crc": {
        "unit_first": (False, True),
        "sigma_spatial": (0.5, 1.0, 2.0, 3.0, 5.0),
        "sigma_range": (5.0, 10.0, 30.0, 60.0, 100.0),
        "lam": _LAMBDAS[1:-1],
    },
    "kcrc": {**_KERNELS, "lam": _LAMBDAS},
    "kpca_nn": _KERNELS,
}

Run = Callable[[str, Experiment], Result]  # a title for progress, and the experiment


class Bound(Model):
    """The best figure over a grid, chosen on the test images: more than the method can honestly claim."""

    preset: str
    point: int
    method: str
    score: float
    parameters: Point
    settings: int


class LiteralFigure(Model):
    """Of the literal reading of Zhang & Dong's testing kernel."""

    preset: str
    point: int
    gamma: float
    scores: Scores


class Record(Model):
    made_with: str
    command: str
    results: dict[str, Result]  # by preset
    literal: list[LiteralFigure] = []
    bounds: list[Bound] = []

    def literal_at(self, column: Column, gamma: float) -> Scores:
        place = column.preset, column.point, gamma
        return next(each.scores for each in self.literal if (each.preset, each.point, each.gamma) == place)

    def with_preset(self, name: str, result: Result, literal: list[LiteralFigure]) -> "Record":
        others = [each for each in self.literal if each.preset != name]
        results = self.results | {name: result.model_copy(update={"cells": []})}
        return self.model_copy(update={"results": results, "literal": others + literal})

    def to_json(self) -> str:
        """One result or figure a line, so that a new record reads well beside the old."""
        results = ",\n".join(f'"{name}": {result_to_json(result)}' for name, result in self.results.items())
        literal, bounds = (",\n".join(each.model_dump_json() for each in part) for part in (self.literal, self.bounds))
        head = self.model_dump_json(include={"made_with", "command"}).removesuffix("}")
        return f'{head},\n"results": {{\n{results}\n}},\n"literal": [\n{literal}\n],\n"bounds": [\n{bounds}\n]}}\n'


@cache
def recorded() -> Record:
    return Record.model_validate_json(RECORD_PATH.read_bytes())


def presets_for(tables: Iterable[PrintedTable], face_sets: Iterable[FaceSet]) -> list[str]:
    names = dict.fromkeys([*(preset for table in tables for preset in table.presets), COST_PRESET])
    return [name for name in names if PRESETS[name].face_set in set(face_sets)]


def literal_figures(preset: str, experiment: Experiment, store: Store) -> list[LiteralFigure]:
    """For each of Zhang & Dong's columns that this preset measures."""
    points = [
        column.point for table in TABLES if table.paper == ZHANG for column in table.columns if column.preset == preset
    ]

    def measure() -> list[LiteralFigure]:
        return [
            LiteralFigure(
                preset=preset, point=point, gamma=gamma, scores=literal_scores(experiment, point, gamma, store)
            )
            for point in points
            for gamma in GAMMAS
        ]

    return store.get((experiment.owner, "literal", preset, experiment.dataset.fingerprint), measure)


def measure(
    presets: list[str], datasets: Mapping[FaceSet, Dataset], run: Run, command: str, bounds: bool = False
) -> Record:
    record = Record(made_with=__version__, command=command, results={})
    for name in presets:
        experiment = Experiment(PRESETS[name].spec, datasets[PRESETS[name].face_set])
        record = record.with_preset(
            name, run(PRESETS[name].title, experiment), literal_figures(name, experiment, Store(STORE_BYTES))
        )
    wanted = dict.fromkeys(
        (column.preset, method)
        for table in TABLES
        for column in table.columns
        for method in table.figures
        if bounds and column.preset in presets and method in GRIDS
    )
    found = [bound for preset, method in wanted for bound in _upper_bounds(preset, method, datasets, run)]
    return record.model_copy(update={"bounds": found})


def grid_spec(preset: str, method: str, grid: dict[str, tuple]) -> Spec:
    """One method of a preset, swept over `grid` as well."""
    spec = PRESETS[preset].spec
    entry = next(entry for entry in spec.methods if entry.name == method)
    return spec.replace(methods=[entry.model_dump()], sweep={**grid, **spec.sweep})


def _upper_bounds(preset: str, method: str, datasets: Mapping[FaceSet, Dataset], run: Run) -> list[Bound]:
    base, grid = PRESETS[preset], GRIDS[method]
    if base.topic == "occlusion":  # those tables do not give their dimensions either
        grid = {**grid, "dims": (54, 120, 300)}
    spec = grid_spec(preset, method, grid)
    result = run(f"Upper bound for {spec.titles[0]}: {base.title}", Experiment(spec, datasets[base.face_set]))
    points, bounds = spec.points, []
    for index, point in enumerate(base.spec.points):
        tried = [
            (row.score[0], points[row.point])
            for row in result.rows
            if row.score and point.items() <= points[row.point].items()
        ]
        score, best = max(tried, key=lambda pair: pair[0])
        parameters = {name: best[name] for name in grid}
        bounds.append(
            Bound(
                preset=preset,
                point=index,
                method=method,
                score=score,
                parameters=parameters,
                settings=len(tried),
            )
        )
    return bounds
