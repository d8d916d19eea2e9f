"""Every prediction of a run, as CSV."""

import numpy as np

from facecr_core.csv_text import to_csv
from facecr_core.evaluation.experiment import Experiment
from facecr_core.evaluation.summary import Tested, accepted, cells_of, predictions_of
from facecr_core.formats.result import NO_DECISION, Result
from facecr_core.reporting.spreadsheet import point_cells


def predictions_csv(result: Result, experiment: Experiment) -> str:
    """One line for each test image at each point and repeat. Unlike a result, it names files and people.

    In an open set, an image that a method's threshold turns away has no name.
    """
    spec, classes, lines = result.spec, experiment.splitter.classes.tolist(), []
    for index, point in enumerate(spec.points):
        tested = Tested(experiment, index)
        columns = [[""] * len(tested.images) for _ in spec.methods]
        for row in result.scored(index):
            cells = cells_of(result.cells, row.method, index)
            codes = np.where(accepted(cells), predictions_of(cells, row.method, index), NO_DECISION).tolist()
            columns[row.method] = ["" if code == NO_DECISION else classes[code] for code in codes]
        files, truth = experiment.dataset.files[tested.images].tolist(), [classes[code] for code in tested.truth]
        lines += [
            [*point_cells(point), *line]
            for line in zip((tested.repeat + 1).tolist(), files, truth, *columns, strict=True)
        ]
    return to_csv([*spec.sweep, "repeat", "file", "truth", *spec.titles], lines)
