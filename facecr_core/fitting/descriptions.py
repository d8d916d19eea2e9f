"""A classifier's own description of each image, computed when first needed and kept for every other split."""

from time import perf_counter

import numpy as np

from facecr_core.steps.base import Describer


class Descriptions:
    """Those of a whole pool of images. It only ever gains rows, so it can be shared though it changes."""

    def __init__(self, describer: Describer, count: int) -> None:
        self.describer = describer
        self.values = np.empty((count, *describer.sample), np.float32)
        self.seconds = np.full(count, np.nan)  # what each took; NaN until it is known


class Lookup:
    """`Described`, for `images` that are these `places` of the pool. It counts the seconds that it saves."""

    def __init__(self, pool: Descriptions, images: np.ndarray, places: np.ndarray) -> None:
        self._pool, self._images, self._places = pool, images, places
        self.saved = 0.0

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        pool, places = self._pool, self._places[rows]
        seconds = pool.seconds[places]
        self.saved += np.nansum(seconds)
        if (new := np.isnan(seconds)).any():
            start = perf_counter()
            pool.values[places[new]] = pool.describer.function(self._images[rows[new]])
            pool.seconds[places[new]] = (perf_counter() - start) / new.sum()
        return pool.values[places]
