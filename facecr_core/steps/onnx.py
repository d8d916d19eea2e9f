"""Features from a pretrained network."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from facecr_core import models
from facecr_core.errors import MissingError, UndefinedError
from facecr_core.images import as_stack
from facecr_core.runtime import opencv
from facecr_core.steps.base import Cost, FeatureStep, Form, Load, Sample
from facecr_core.steps.parameters import model_parameter, parameter
from facecr_core.stopping import checkpoint

# What is subtracted from grey levels 0–255, and what they are then divided by; for red, green and blue.
SCALINGS = {
    "signed": (127.5, 127.5),
    "unit": (0, 255),
    "levels": (0, 1),
    "imagenet": ((123.675, 116.28, 103.53), (58.395, 57.12, 57.375)),
}
CHANNELS = {"rgb": [0, 1, 2], "bgr": [2, 1, 0], "grey": [1]}
MOST_FEATURES = 100_000
SECONDS_PER_BYTE = 5e-14  # of the model, for each pixel


@dataclass(eq=False)
class OnnxEmbedding(FeatureStep):
    """The first output of an ONNX model, flattened. Each image goes through alone, its grey in every colour."""

    takes = Form.GREY

    model: str = model_parameter("The network, by its file's name or the start of its SHA-256.")
    height: int = parameter(112, "Of the network's input.", (112, 160, 224), 8, 1024)
    width: int = parameter(112, "Of the network's input.", (112, 160, 224), 8, 1024)
    channels: str = parameter("rgb", "Their order, or grey for just one.", (*CHANNELS,), words=(*CHANNELS,))
    channels_last: bool = parameter(False, "The input is (1, height, width, channels), as in TensorFlow.")
    scaling: str = parameter(
        "signed",
        "signed: −1 to 1. unit: 0 to 1. levels: 0 to 255. imagenet: its means and deviations. standard: each image's.",
        (*SCALINGS, "standard"),
        words=(*SCALINGS, "standard"),
    )

    def require_files(self) -> None:
        if not self.model:
            raise MissingError("The ONNX step needs a model. 'facecr models' lists those that are here, and adds more.")
        models.find(self.model)

    def output(self, load: Load) -> Sample:
        self.require_files()
        return (_feature_count(**self.get_params()),)

    def cost(self, load: Load) -> Cost:
        self.require_files()
        size, pixels = models.find(self.model).stat().st_size, self.height * self.width
        return Cost(
            super().cost(load).bytes + 4 * size + 2000 * pixels, load.samples * size * pixels * SECONDS_PER_BYTE
        )

    def transform(self, X: ArrayLike) -> np.ndarray:
        self.require_files()
        images, vectors = as_stack(X), []
        try:
            # From its bytes, so that nothing but what the digest covers can play a part.
            network = opencv().dnn.readNetFromONNX(np.fromfile(models.find(self.model), np.uint8))
            first = network.getUnconnectedOutLayersNames()[0]
            for image in images:
                checkpoint()
                network.setInput(self._input(image))
                vectors.append(np.array(network.forward(first), np.float32).ravel())
        except opencv().error as error:
            raise UndefinedError(
                f"The ONNX model cannot run on an input of shape {self._input(images[0]).shape}. Give the step the "
                "model's own height, width and channels. If it has them, the file is not one that OpenCV can run."
            ) from error
        if not 0 < len(vectors[0]) <= MOST_FEATURES or not np.isfinite(vectors).all():
            raise UndefinedError(f"The ONNX model must give from 1 to {MOST_FEATURES:,} finite numbers for an image.")
        return np.array(vectors)

    def _input(self, image: np.ndarray) -> np.ndarray:
        resized = Image.fromarray(image.astype(np.float32)).resize((self.width, self.height), Image.Resampling.BICUBIC)
        grey = np.asarray(resized).clip(0, 255)
        mean, deviation = SCALINGS.get(self.scaling) or (grey.mean(), max(grey.std(), 1))
        colours = ((np.dstack([grey] * 3) - mean) / deviation)[..., CHANNELS[self.channels]]
        return np.ascontiguousarray((colours if self.channels_last else colours.transpose(2, 0, 1))[None], np.float32)


@lru_cache(64)
def _feature_count(**settings: Any) -> int:
    return OnnxEmbedding(**settings).transform(np.zeros((1, 8, 8))).shape[1]
