"""What the classifiers of gradient cells share: cleaning a probe, and cells that may be known from an earlier split."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from facecr_core.classifiers.base import ClassifierStep
from facecr_core.images import as_stack
from facecr_core.steps.base import Described, Describer, Form
from facecr_core.steps.filters.impulse import ImpulseFilter


class CellClassifier(ClassifierStep):
    """Takes stacks (n, height, width) of any size, in grey levels 0–255.

    `fit` and `class_scores` take `described`, which gives the cells of some rows of X more quickly than `describer`.
    """

    takes = Form.GREY

    denoise: bool
    filter_: ImpulseFilter

    def describer(self) -> Describer:
        raise NotImplementedError

    def restore(self, images: ArrayLike) -> np.ndarray:
        """The stack as it is classified: noisy images cleaned, the others as they came."""
        check_is_fitted(self)
        return self.filter_.transform(as_stack(images)) if self.denoise else as_stack(images)

    def _cells(self, images: np.ndarray, rows: np.ndarray, described: Described | None = None) -> np.ndarray:
        return described(rows) if described else self.describer().function(images[rows])

    def _probe_cells(self, images: np.ndarray, chunk: slice, described: Described | None = None) -> np.ndarray:
        """Those of `restore(images[chunk])`."""
        check_is_fitted(self)
        if described is None or (self.denoise and self.filter_.noisy(images[chunk]).any()):
            return self.describer().function(self.restore(images[chunk]))
        return described(np.arange(len(images))[chunk])
