"""What an experiment will take, estimated before it runs so that a shared server can refuse it.

Memory is the peak of one cell on top of the dataset and the store. Time is within a factor of about three on
two cores, and counts shared work once.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from facecr_core.classifiers.base import CHUNK_BYTES
from facecr_core.errors import SpecError, UndefinedError
from facecr_core.evaluation.background import control_bytes
from facecr_core.evaluation.experiment import Experiment
from facecr_core.fitting.chain import loads, names, require_suited
from facecr_core.fitting.folds import INNER_FOLDS
from facecr_core.fitting.tuning import candidates, tuned
from facecr_core.formats.methods import MethodSpec
from facecr_core.methods import build
from facecr_core.steps.base import Cost, Load, Step

CELL_SECONDS = 0.003
DAMAGE_SECONDS = 2e-8  # for one pixel
RESIZE_SECONDS = 1e-8
MOST_SETTINGS = 5000  # too much to finish adding up, let alone to run
MB = 2**20


def estimate(experiment: Experiment, methods: Sequence[MethodSpec] = ()) -> Cost:
    """Of all its methods, or of these."""
    methods = methods or experiment.spec.methods
    spec, peak, seconds, settings = experiment.spec, control_bytes(experiment), 0.0, 0
    work: dict[tuple, float] = {}
    for point in experiment.points:
        trials = experiment.trials(point, 0)
        (train, test), corruption, _, size = trials[0]
        protocol = Load(len(train), len(test), len(np.unique(experiment.splitter.targets[train])), size)
        # Preparing a cell's test images, which a small store may have to do for every cell.
        per_pixel = DAMAGE_SECONDS if corruption.level else DAMAGE_SECONDS / 20
        seconds += len(methods) * len(trials) * (CELL_SECONDS + protocol.test * protocol.width * per_pixel)
        for method in (method for method in methods if not method.external):
            entries, load = method.entries_at(point), protocol._replace(sample=experiment.sample(method.size or size))
            if method.embeddings in experiment.embeddings_digests:
                load = load._replace(sample=experiment.embeddings(method.embeddings).shape[1:])
            fits = len(trials) * (INNER_FOLDS + 1 if tuned(entries) else 1)
            pixels = max(load.width, protocol.width)
            work[load] = load.samples * max(pixels, experiment.dataset.samples[0].size) * RESIZE_SECONDS
            held = 2.0 * load.samples * pixels + load.test * load.classes * 8 * (5 if spec.curves else 2)
            held += min(CHUNK_BYTES, 16 * load.samples * max(load.train, pixels))
            for option in candidates(entries):
                costs = dict(_costs(build(option), load))
                work |= {(load, corruption.level, name): fits * cost.seconds for name, cost in costs.items()}
                peak, settings = max(peak, held + sum(cost.bytes for cost in costs.values())), settings + 1
            if settings > MOST_SETTINGS:
                return Cost(peak, np.inf)
    return Cost(peak, (seconds + sum(work.values())) * spec.repeats)


def _costs(steps: list[Step], first: Load) -> Iterator[tuple[tuple, Cost]]:
    """Each step's cost, under a name for its work. Past a step that cannot run, there is none."""
    try:
        require_suited(steps, first.sample)
        for index, (step, load) in enumerate(zip(steps, loads(steps, first), strict=False)):
            yield names([*steps[:index], step.shared()]), step.shared().cost(load)
    except UndefinedError:
        return


def require_within(cost: Cost, limit: Cost) -> None:
    """Raise `SpecError` with the estimate and what to lower."""
    if cost.bytes > limit.bytes:
        raise SpecError(
            f"This run needs about {cost.bytes / MB:,.0f} MB, and the limit here is {limit.bytes / MB:,.0f} MB. Lower "
            "the image size or the number of training images, or leave out the methods that work on pixels. "
            "On your own computer, the app uses all the memory that it has."
        )
    if cost.seconds > limit.seconds:
        needs = f"about {cost.seconds / 60:,.0f} minutes" if np.isfinite(cost.seconds) else "far too long"
        raise SpecError(
            f"This run would take {needs}, and the limit here is {limit.seconds / 60:,.0f}. Lower the repeats, the "
            "sweep or the number of methods, or run it with `facecr run`."
        )
