"""Eigenfaces and Gaussian kernel PCA."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from facecr_core.errors import FaceCRError, require_positive
from facecr_core.formats.model import Value
from facecr_core.images import Picture, Size, stretched
from facecr_core.steps.base import RATE, Cost, Load, Sample, Step
from facecr_core.steps.eigen import DENSE_LIMIT, leading_eigenpairs
from facecr_core.steps.parameters import AUTO, dimensions, parameter
from facecr_core.stopping import batches

CHUNK_VALUES = 8_000_000
MEDIAN_SAMPLES = 1000
FITTED_DIMS = 300  # projections are fitted in multiples of this, so that one decomposition serves all the usual ones
# "auto" keeps this share of the number of training images, within these bounds. `benchmarks/dimensions.py` says why.
AUTO_SHARE, AUTO_LEAST, AUTO_MOST = 0.6, 100, 300


def wanted_dims(dims: int | str, train: int) -> int:
    """What the parameter `dims` asks for with so many training images. They may span fewer."""
    return min(max(round(AUTO_SHARE * train), AUTO_LEAST), AUTO_MOST) if dims == AUTO else int(dims)


@dataclass(eq=False)
class _Projection(TransformerMixin, Step):
    """Works in float64 if given float64, else in float32, which is ample for 8-bit pixels and twice as fast."""

    projects = True

    dims: int | str = dimensions()

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def shared(self) -> Self:
        most = AUTO_MOST if self.dims == AUTO else int(self.dims)
        return replace(self, dims=FITTED_DIMS * ceil(most / FITTED_DIMS))

    def narrowed(self, output: np.ndarray, fitted: Self) -> np.ndarray:
        return output[:, : wanted_dims(self.dims, fitted.n_samples_)]

    def output(self, load: Load) -> Sample:
        return (min(wanted_dims(self.dims, load.train), load.train),)

    def used(self, sample: Sample, fitted: Self) -> dict[str, Value | None]:
        return {"dims": min(wanted_dims(self.dims, fitted.n_samples_), fitted.dims_)}

    def _cost(self, load: Load, side: int, dense_bytes: int, test_products: int) -> Cost:
        """For a matrix of this `side`, whose full decomposition takes `dense_bytes` for each entry."""
        dims = wanted_dims(self.dims, load.train)
        kept, dense = min(side, dims), side <= max(DENSE_LIMIT, 4 * dims)
        memory = 4.0 * load.width * (load.train + kept) + side**2 * (dense_bytes if dense else 4) + 40 * side * kept
        products = load.width * (load.train * side / 2 + load.test * test_products)
        return Cost(memory, (products + side**2 * (8 * side if dense else 10 * kept)) / RATE)

    def _training_samples(self, X: ArrayLike) -> np.ndarray:
        if self.dims != AUTO:
            require_positive(dims=self.dims)
        samples = validate_data(self, X, dtype="numeric", ensure_min_samples=2)
        if all(np.array_equal(sample, samples[0]) for sample in samples):
            raise FaceCRError("The training images are all the same, so there is nothing to learn from them.")
        self.n_samples_ = len(samples)
        self.mean_ = samples.mean(axis=0, dtype=np.float64 if samples.dtype == np.float64 else np.float32)
        return samples

    def _chunks(self, X: ArrayLike, width: int = 0) -> Iterator[np.ndarray]:
        check_is_fitted(self)
        samples = validate_data(self, X, dtype="numeric", reset=False)
        for rows in batches(len(samples), CHUNK_VALUES // max(width, samples.shape[1])):
            yield samples[rows]

    def _centred(self, samples: np.ndarray) -> np.ndarray:
        centred = samples.astype(self.mean_.dtype)
        centred -= self.mean_
        return centred

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


@dataclass(eq=False)
class Eigenfaces(_Projection):
    """PCA through the smaller of the two Gram matrices (Turk & Pentland, 1991).

    The axes come from centred samples, but `transform` does not subtract the mean. The CRC literature does not, and
    its figures depend on that.

    Attributes
    ----------
    components_ : (n_kept, n_features), orthonormal rows, by falling variance.
    """

    def fit_transform(self, X: ArrayLike, y: object = None) -> np.ndarray:
        centred = self._centred(self._training_samples(X))
        dims = wanted_dims(self.dims, len(centred))
        if len(centred) <= centred.shape[1]:
            values, vectors = leading_eigenpairs(centred @ centred.T, dims)
            self.components_ = (vectors / np.sqrt(values)).T.astype(centred.dtype) @ centred
            projected = (vectors * np.sqrt(values)).astype(centred.dtype)
        else:
            self.components_ = leading_eigenpairs(centred.T @ centred, dims)[1].T.astype(centred.dtype)
            projected = centred @ self.components_.T
        self.dims_ = len(self.components_)
        return projected + self.components_ @ self.mean_

    def transform(self, X: ArrayLike) -> np.ndarray:
        parts = [chunk.astype(self.mean_.dtype, copy=False) @ self.components_.T for chunk in self._chunks(X)]
        return np.concatenate(parts)

    def output(self, load: Load) -> Sample:
        return (min(*super().output(load), load.width),)

    def cost(self, load: Load) -> Cost:
        return self._cost(load, min(load.train, load.width), 16, *super().output(load))

    def pictures(self, before: np.ndarray, after: np.ndarray, size: Size | None) -> list[Picture]:
        if size is None:
            return super().pictures(before, after, size)
        axes = self.components_[: len(after)]
        seen = (self.mean_ + (after - axes @ self.mean_) @ axes).reshape(size)
        return [Picture(f"rebuilt from {len(axes)}", stretched(seen) if before.min() < 0 else seen)]

    def gallery(self, size: Size | None) -> list[Picture]:
        axes = [self.mean_, *self.components_[:9]] if size else []
        return [Picture(str(number or "Mean"), stretched(axis.reshape(size))) for number, axis in enumerate(axes)]


@dataclass(eq=False)
class GaussianKPCA(_Projection):
    """Kernel PCA with k(a, b) = exp(−γ‖a − b‖²) (Schölkopf, Smola & Müller, 1997).

    `gamma` is γ times the median squared distance between training samples, so that one value suits every image
    size and grey scale. Null and negative eigenvalues are never kept.

    Attributes
    ----------
    gamma_ : γ itself.
    dual_coef_ : (n_train, n_kept), maps kernel values to coordinates.
    """

    gamma: float = parameter(0.1, "Kernel sharpness, times the median squared distance.", (0.1, 0.01, 0.03, 0.3, 1.0))
    center: bool = parameter(False, "Zhang & Dong do not.")

    def fit_transform(self, X: ArrayLike, y: object = None) -> np.ndarray:
        require_positive(gamma=self.gamma)
        # Distances ignore the mean, and lose fewer digits without it.
        self.samples_ = self._centred(self._training_samples(X))
        self.squared_norms_ = np.einsum("ij,ij->i", self.samples_, self.samples_)
        kernel = self._distances(self.samples_)
        np.fill_diagonal(kernel, 0)
        some = kernel[:: -(-len(kernel) // MEDIAN_SAMPLES)]
        self.gamma_ = self.gamma / float(np.median(some[some > 1e-5 * self.squared_norms_.max()]))
        self._kernel_less_one(kernel)
        if self.center:
            self.column_means_ = kernel.mean(axis=0)
            self._centre(kernel)
        dims = wanted_dims(self.dims, len(kernel))
        values, vectors = leading_eigenpairs(kernel, dims, offset=0 if self.center else 1)
        self.dims_ = len(values)
        coefficients = vectors / np.sqrt(values)
        self.dual_coef_ = coefficients.astype(kernel.dtype)
        self.intercept_ = 0 if self.center else coefficients.sum(axis=0).astype(kernel.dtype)
        return (vectors * np.sqrt(values)).astype(kernel.dtype)

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        parts = []
        for chunk in self._chunks(X, len(self.samples_)):
            kernel = self._kernel_less_one(self._distances(self._centred(chunk)))
            parts.append((self._centre(kernel) if self.center else kernel) @ self.dual_coef_ + self.intercept_)
        return np.concatenate(parts)

    def cost(self, load: Load) -> Cost:
        return self._cost(load, load.train, 28, load.train)

    def _distances(self, centred: np.ndarray) -> np.ndarray:
        squared = centred @ self.samples_.T
        squared *= -2
        squared += self.squared_norms_
        squared += np.einsum("ij,ij->i", centred, centred)[:, None]
        return np.maximum(squared, 0, out=squared)

    def _kernel_less_one(self, squared: np.ndarray) -> np.ndarray:
        """In place. With a small γ the kernel is close to 1, and all its information is in the difference."""
        squared *= -self.gamma_
        return np.expm1(squared, out=squared)

    def _centre(self, kernel: np.ndarray) -> np.ndarray:
        kernel -= self.column_means_
        kernel -= kernel.mean(axis=1, keepdims=True)
        return kernel
