"""Fit a method, first choosing its "cv" parameters by cross-validation inside the training set."""

from itertools import product
from math import prod

import numpy as np

from facecr_core.digests import digest
from facecr_core.errors import SpecError, UndefinedError
from facecr_core.fitting import chain
from facecr_core.fitting.chain import Images, Model
from facecr_core.fitting.folds import INNER_FOLDS, make_folds
from facecr_core.fitting.store import Store
from facecr_core.formats.addresses import CV, SHARED, Entry, by_address, parameter_of, with_values
from facecr_core.methods import build, declared

MAX_CANDIDATES = 2000


def tuned(entries: list[Entry]) -> list[str]:
    """The addresses of the parameters that cross-validation chooses."""
    return [address for address, value in by_address(entries).items() if value == CV]


def candidates(entries: list[Entry]) -> list[list[Entry]]:
    """Every setting to try, in the order that settles ties: by dimensions, then by λ, then step by step."""
    addresses = sorted(tuned(entries), key=lambda address: [parameter_of(address) != name for name in SHARED])
    kinds = declared(entries)
    grids = [kinds[address].grid for address in addresses]
    if (count := prod(map(len, grids))) > MAX_CANDIDATES:
        raise SpecError(
            f"Cross-validation would try {count:,} settings of one method; the limit is {MAX_CANDIDATES:,}. "
            "Give some of its parameters a value."
        )
    return [with_values(entries, dict(zip(addresses, values, strict=True))) for values in product(*grids)]


def fit_method(
    entries: list[Entry], images: Images, targets: np.ndarray, groups: np.ndarray, store: Store
) -> tuple[Model, list[Entry]]:
    """The fitted model, and its steps with the values that were chosen. Images of one group stay in one fold."""
    if tuned(entries):
        key, options = (*images.key, digest(targets, groups), repr(entries)), candidates(entries)
        chain.require_suited(build(options[0]), images.shape[1:])
        entries = store.get(key, lambda: _choose(options, images, targets, groups, store))
    return chain.fit(build(entries), images, targets, store), entries


def _choose(
    options: list[list[Entry]], images: Images, targets: np.ndarray, groups: np.ndarray, store: Store
) -> list[Entry]:
    """The option with the best balanced accuracy; the earliest of equals."""
    folds = make_folds(targets, groups, INNER_FOLDS, 0)
    if not folds:
        raise UndefinedError("Cross-validation needs at least two separate training samples of some class.")
    weights = 1 / np.bincount(targets)[targets]
    totals, reason = np.zeros(len(options)), ""
    for (train, test), (index, option) in product(folds, enumerate(options)):
        try:
            model = chain.fit(build(option), images.take(train), targets[train], store)
        except UndefinedError as error:
            totals[index], reason = -np.inf, str(error)
            continue
        predicted = model.classifier.classes_[chain.scores(model, images.take(test), store).value.argmax(axis=1)]
        totals[index] += weights[test] @ (predicted == targets[test])
    if totals.max() == -np.inf:
        raise UndefinedError(reason)
    return options[totals.round(9).argmax()]
