"""What a step says about itself. Nothing outside a step asks what class it is."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from enum import Enum, auto
from math import prod
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from facecr_core.formats.model import Value
from facecr_core.images import Picture, Size, as_stack, signed_as_grey, stretched
from facecr_core.steps.parameters import Parameter
from facecr_core.stopping import batches

RATE = 6e10  # multiply-adds a second
WIDE = 3000  # longer vectors are held in float32
BATCH_PIXELS = 60_000  # so that a batch's work arrays stay in the processor's cache

Sample = tuple[int, ...]  # the shape of one sample: (height, width), or (features,)


class Form(Enum):
    """What passes from one step to the next."""

    GREY = auto()  # images in grey levels 0–255
    SIGNED = auto()  # images of any values
    VECTORS = auto()
    SCORES = auto()


class Load(NamedTuple):
    """The size of the job that a step is given."""

    train: int
    test: int
    classes: int
    sample: Sample

    @property
    def width(self) -> int:
        return prod(self.sample)

    @property
    def samples(self) -> int:
        return self.train + self.test


class Cost(NamedTuple):
    bytes: float
    seconds: float


class Describer(NamedTuple):
    """The part of a step that treats each image alone, though the step as a whole learns."""

    function: Callable[[np.ndarray], np.ndarray]  # of a stack, to float32
    sample: Sample


Described = Callable[[np.ndarray], np.ndarray]  # what a `Describer` makes of these rows of a step's input


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to length 1; a zero row stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.where(lengths > 0, lengths, 1)[:, None]


class Step(BaseEstimator):
    """One step of a method. Subclasses are dataclasses whose parameters come from `parameter`."""

    takes: ClassVar[Form] = Form.VECTORS  # images are flattened for it; one that takes SIGNED takes any images
    alone: ClassVar[bool] = False  # it learns nothing, and treats each sample alone
    projects: ClassVar[bool] = False
    # One sentence for each time that its answers changed. Stored results name the revision that made them.
    changes: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def revision(cls) -> int:
        return 1 + len(cls.changes)

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        declared = fields(cls) if is_dataclass(cls) else ()
        return {each.name: each.metadata["parameter"] for each in declared if "parameter" in each.metadata}

    def gives(self, given: Form) -> Form:
        return Form.VECTORS

    def output(self, load: Load) -> Sample:
        """The shape of one sample after this step, at most."""
        return load.sample

    def cost(self, load: Load) -> Cost:
        """Peak memory beside its input, and time to within a factor of about three, to fit and to test."""
        raise NotImplementedError

    def intake(self, samples: np.ndarray, given: Form) -> np.ndarray:
        """The previous step's output, as this step needs it."""
        if self.takes is Form.GREY and given is Form.SIGNED:
            return signed_as_grey(samples)
        if self.takes is not Form.VECTORS:
            return samples
        rows = samples.reshape(len(samples), -1)
        return (
            unit_length(rows.astype(self._precision(rows.shape[1]), copy=False)) if self._wants_unit_length() else rows
        )

    def learn(self, samples: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Fit, and return the training samples as the next step gets them."""
        return self.fit_transform(samples, targets)

    def shared(self) -> Self:
        """The step that is fitted in this one's place, so that one fit can serve several settings."""
        return self

    def narrowed(self, output: np.ndarray, fitted: Self) -> np.ndarray:
        """This step's output, from that of `fitted`, which is its `shared` step."""
        return output

    def describer(self) -> Describer | None:
        """If a classifier has one, its `fit` and `class_scores` take `described`, which serves every split."""
        return None

    def require_files(self) -> None:
        """Raise `MissingError` if it needs a file that is not here."""

    def skips_projections(self) -> bool:
        return False

    def used(self, sample: Sample, fitted: Self) -> dict[str, Value | None]:
        """The values that parameters really had on samples of this shape, wherever those depend on the data.

        A parameter that played no part has None.
        """
        return {}

    def notes(self, sample: Sample, fitted: Self) -> list[str]:
        """What a reader should know about how it ran on samples of this shape."""
        return []

    def pictures(self, before: np.ndarray, after: np.ndarray, size: Size | None) -> list[Picture]:
        """What this fitted step made of one sample. `size` is given if the sample was an image before `intake`."""
        columns = int(np.ceil(np.sqrt(0.8 * after.size)))
        tiles = np.pad(after, (0, -after.size % columns)).reshape(1, -1, columns)
        return [Picture(f"{after.size:,} numbers", signed_as_grey(np.cbrt(tiles))[0].repeat(8, 0).repeat(8, 1))]

    def gallery(self, size: Size | None) -> list[Picture]:
        """What this fitted step has learnt, if that can be shown as faces."""
        return []

    def _wants_unit_length(self) -> bool:
        return False

    def _precision(self, width: int) -> type:
        return np.float32 if width > WIDE else np.float64

    def _intake_bytes(self, load: Load) -> float:
        return 2.0 * np.dtype(self._precision(load.width)).itemsize * load.width * max(load.train, load.test)


class ImageStep(TransformerMixin, Step):
    """A step that treats each image alone. Subclasses write `_transform`, for a small batch of float32 images."""

    takes = Form.SIGNED
    alone = True
    seconds_per_pixel: ClassVar[float] = 1e-8

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        images = as_stack(X)
        output = np.empty((len(images), *self.output(Load(len(images), 0, 0, images.shape[1:]))), np.float32)
        for batch in batches(len(images), BATCH_PIXELS // images[0].size):
            output[batch] = self._transform(images[batch].astype(np.float32)).reshape(output[batch].shape)
        return output

    def _transform(self, images: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def gives(self, given: Form) -> Form:
        return Form.GREY

    def cost(self, load: Load) -> Cost:
        # The output of a whole dataset, and the training images' part of it.
        memory = 4.0 * prod(self.output(load)) * (load.samples + load.train)
        return Cost(memory, load.samples * load.width * self.seconds_per_pixel)

    def pictures(self, before: np.ndarray, after: np.ndarray, size: Size | None) -> list[Picture]:
        if after.ndim == 1:
            return super().pictures(before, after, size)
        return [Picture("", after if self.gives(Form.SIGNED) is Form.GREY else stretched(after))]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


class FeatureStep(ImageStep):
    """An `ImageStep` that gives vectors."""

    def gives(self, given: Form) -> Form:
        return Form.VECTORS
