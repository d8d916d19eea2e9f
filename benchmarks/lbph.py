"""OpenCV's LBPH face recogniser as a scikit-learn estimator, to run beside our methods."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin

from facecr_core.runtime import opencv


class LBPH(ClassifierMixin, BaseEstimator):
    """Local binary pattern histograms with OpenCV's defaults. Takes stacks (n, height, width) in grey levels 0–255."""

    takes_images = True

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.recognizer_ = opencv().face.LBPHFaceRecognizer.create()
        self.recognizer_.train(list(np.asarray(X, np.uint8)), codes.astype(np.int32))
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.classes_[[self.recognizer_.predict(image)[0] for image in np.asarray(X, np.uint8)]]
