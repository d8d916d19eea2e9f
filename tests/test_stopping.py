"""Long work stops between its chunks."""

from threading import Event

import pytest

from facecr_core import make_method
from facecr_core.steps.registry import STEPS
from facecr_core.stopping import Stopped, batches, stopped_by


def test_batches_cover_everything_once_until_they_are_stopped():
    assert [list(range(5))[batch] for batch in batches(5, 2)] == [[0, 1], [2, 3], [4]]
    assert len(list(batches(3, 0))) == 3
    with stopped_by(stop := Event()), pytest.raises(Stopped):
        for batch in batches(5, 2):
            assert batch.start == 0
            stop.set()
    assert len(list(batches(5, 2))) == 3


@pytest.mark.parametrize("name", ["nn", "src", "rrc", "nrc", "svm", "regional_crc", "elastic_kcrc"])
def test_a_classifier_stops_by_itself(small, name):
    samples = small.images if "_" in name else small.images.reshape(len(small), -1) / 255
    fitted, stop = STEPS[name]().fit(samples[::2], small.labels[::2]), Event()
    stop.set()
    with stopped_by(stop), pytest.raises(Stopped):
        fitted.predict(samples[1::2])


def test_a_stopped_method_can_be_fitted_again(small):
    method, stop = make_method("bf_crc"), Event()
    stop.set()
    with stopped_by(stop), pytest.raises(Stopped):
        method.fit(small.images[::2], small.labels[::2])
    assert method.fit(small.images[::2], small.labels[::2]).score(small.images[1::2], small.labels[1::2]) > 0.8
