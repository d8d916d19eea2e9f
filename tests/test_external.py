import csv
import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.io import loadmat
from sklearn.neighbors import KNeighborsClassifier

from facecr_core import SpecError, make_method, run
from facecr_core.evaluation.handout import HANDOUTS
from facecr_core.evaluation.local import bind, execute
from facecr_core.evaluation.predictions import read_predictions
from facecr_core.evaluation.spec import Spec
from facecr_core.fitting.store import Store

SPEC = {
    "methods": ["nn", {"name": "Mine", "predictions": "own"}],
    "corruption": {"kind": "block", "level": 0.4},
    "repeats": 2,
}


def handout(experiment, suffix):
    HANDOUTS[suffix](experiment, file := io.BytesIO(), Store(0))
    file.seek(0)
    return file


def answer(data):
    """What an author does with the downloaded split: here, our own NN, from the files alone."""
    archive, lines, models = zipfile.ZipFile(io.BytesIO(data)), [], {}

    def rows(name):
        return list(csv.DictReader(io.StringIO(archive.read(name).decode())))

    def picture(name):
        return np.asarray(Image.open(archive.open(name)))

    for row in rows("predictions.csv"):
        if (trial := row["image"].partition("/")[0]) not in models:
            train = rows(f"{trial}/train.csv")
            models[trial] = make_method("nn").fit(
                [picture(each["image"]) for each in train], [each["label"] for each in train]
            )
        lines.append(f"{row['image']},{models[trial].predict([picture(row['image'])])[0]}")
    return ["image,prediction", *lines]


@pytest.fixture(scope="module")
def case(small):
    names = np.repeat(["007", "Zoë", "=1+1", "a", "b", "c", "d", "e"], 10)
    experiment = bind(Spec(**SPEC), replace(small, labels=names))
    return experiment, answer(handout(experiment, ".zip").getvalue())


def test_the_downloaded_split_is_exactly_what_the_methods_get(case):
    experiment, lines = case
    experiment.predictions = {"Mine": read_predictions("\n".join(lines).encode(), experiment)}
    result = execute(experiment)
    assert [cell.predicted for cell in result.cells[:2]] == [cell.predicted for cell in result.cells[2:]]
    assert result.rows[1].score[0] < 100 and result.spec.titles[1] == "Mine (external)"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeffMy results\r\n\r\n" + text.replace(",", ";").replace("\n", "\r\n"),
        lambda text: text.replace("/", "\\").upper(),
        lambda text: text.replace(",007", ",7").replace("'=", "="),
        lambda text: text.partition("\n")[2].replace(".png", ""),
    ],
)
def test_predictions_as_people_save_them(case, saved):
    experiment, text = case[0], "\n".join(case[1])
    assert read_predictions(saved(text).encode(), experiment) == read_predictions(text.encode(), experiment)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda lines: lines[:-1], r"Missing images: t\w+-0040"),
        (lambda lines: [*lines, lines[1]], r"Repeated images: .*line 2.*line 82"),
        (lambda lines: [*lines, "x.png,a"], r"Unknown images: 'x.png' \(line 82\)"),
        (lambda lines: [*lines[:-1], lines[-1] + "zz"], r"unknown labels: '.*zz' \(line 81\)"),
    ],
)
def test_faulty_rows_are_named(case, spoil, cause):
    with pytest.raises(SpecError, match=cause):
        read_predictions("\n".join(spoil(case[1])).encode(), case[0])


def test_predictions_for_other_damage_are_refused(case):
    other = bind(case[0].spec.replace(corruption={"kind": "block", "level": 0.1}), case[0].dataset)
    with pytest.raises(SpecError, match="split or damage may have changed"):
        read_predictions("\n".join(case[1]).encode(), other)


def test_an_estimator_that_fails_is_named(small):
    with pytest.raises(SpecError, match=r"Broken failed at .*n_neighbors"):
        run({"methods": ["nn"]}, small, estimators={"Broken": KNeighborsClassifier(-1)})


def test_estimators_join_through_the_api(small):
    estimators = {"Ours again": make_method("crc_rls"), "1-NN": KNeighborsClassifier(1)}
    own, again, other = run({"methods": ["crc_rls"], "curves": True}, small, estimators=estimators).rows
    assert (own.score, own.curves) == (again.score, again.curves)
    assert other.score[0] > 85


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
def test_the_split_also_comes_as_one_file(case, suffix):
    experiment, file = case[0], handout(case[0], suffix)
    arrays, lines = np.load(file) if suffix == ".npz" else loadmat(file, squeeze_me=True), []
    for trial in range(1, int(arrays["trials"]) + 1):
        model = make_method("nn").fit(arrays[f"train_images_{trial}"], arrays[f"train_labels_{trial}"].astype(str))
        answers = model.predict(arrays[f"test_images_{trial}"])
        assert np.mean(answers[1:] == answers[:-1]) < 0.4  # not sorted by person
        lines += map(",".join, zip(arrays[f"test_ids_{trial}"], answers, strict=True))
    given, expected = (read_predictions("\n".join(each).encode(), experiment) for each in (lines, case[1]))
    assert given == expected
