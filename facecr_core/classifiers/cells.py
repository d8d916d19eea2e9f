"""What the classifiers of gradient cells share: cleaning a probe, and cells that may be known from an earlier split."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from facecr_core.classifiers.base import ClassifierStep
from facecr_core.errors import FaceCRError
from facecr_core.images import as_stack
from facecr_core.steps.base import Described, Describer, Form, unit_length
from facecr_core.steps.filters.impulse import ImpulseFilter
from facecr_core.stopping import batches
from facecr_core.threads import blas_for

CHUNK_IMAGES = 256


class CellClassifier(ClassifierStep):
    """Takes stacks (n, height, width) of any size, in grey levels 0–255.

    `fit` and `class_scores` take `described`, which gives the cells of some rows of X more quickly than `describer`.
    """

    takes = Form.GREY

    denoise: bool
    filter_: ImpulseFilter

    def describer(self) -> Describer:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike, described: Described | None = None) -> Self:
        images, labels = as_stack(X), column_or_1d(y)
        check_consistent_length(images, labels)
        order = self._group_by_class(labels)
        self.filter_ = ImpulseFilter().fit(images)
        with blas_for(len(images)):
            self._fit(described or (lambda rows: self.describer().function(images[rows])), order)
        return self

    def class_scores(self, X: ArrayLike, described: Described | None = None) -> np.ndarray:
        """(n_images, n_classes). A row has length 1, or 0 for a blank image."""
        # Shadow and occlusion lower all of a probe's scores alike. Scaling that out lets one threshold serve all.
        return unit_length(self.evidence(X, described))

    def evidence(self, X: ArrayLike, described: Described | None = None) -> np.ndarray:
        """`class_scores` before they are scaled, so that a picture like none of the classes scores low for all."""
        check_is_fitted(self)
        images = as_stack(X)
        with blas_for(self.bounds_[-1]):
            chunks = batches(len(images), CHUNK_IMAGES)
            return np.concatenate([self._score(self._probe_cells(images, chunk, described)) for chunk in chunks])

    def restore(self, images: ArrayLike) -> np.ndarray:
        """The stack as it is classified: noisy images cleaned, the others as they came."""
        check_is_fitted(self)
        return self.filter_.transform(as_stack(images)) if self.denoise else as_stack(images)

    def _fit(self, cells_of: Described, order: np.ndarray) -> None:
        """`order` groups the training images by class."""
        raise NotImplementedError

    def _score(self, cells: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _cells_of_one(self, image: ArrayLike) -> np.ndarray:
        if np.ndim(image) != 2:
            raise FaceCRError(f"Expected one image, of shape (height, width), but got shape {np.shape(image)}.")
        return self.describer().function(self.restore(np.asarray(image)[None]))

    def _probe_cells(self, images: np.ndarray, chunk: slice, described: Described | None) -> np.ndarray:
        """Those of `restore(images[chunk])`."""
        if described is None or (self.denoise and self.filter_.noisy(images[chunk]).any()):
            return self.describer().function(self.restore(images[chunk]))
        return described(np.arange(len(images))[chunk])
