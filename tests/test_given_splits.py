"""Published splits, and splits on the same attribute values for everybody."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import savemat
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

from facecr_core import SpecError, load_dataset, run
from facecr_core.errors import SplitsNeededError
from facecr_core.evaluation.given import read_split_path
from facecr_core.evaluation.local import execute, prepare
from facecr_core.evaluation.spec import Spec
from facecr_core.reporting.sharing import make_link, read_link
from facecr_core.reporting.studies import study_headline
from facecr_core.reporting.verification import compare, rerun_of
from facecr_core.reporting.wording import headline, usage_warning


@pytest.fixture
def published(small, tmp_path):
    """A .mat file that is not sorted by person, and eleven splits of its rows."""
    random = np.random.default_rng(0)
    order = random.permutation(80)
    pixels, labels = small.images[order].reshape(80, -1, order="F"), order // 10 + 1
    savemat(tmp_path / "set.mat", {"fea": pixels, "gnd": labels[:, None]})
    (tmp_path / "splits").mkdir()
    splits = []
    for number in range(1, 12):
        train = np.array([random.choice(np.flatnonzero(labels == person)) for person in range(1, 9)])
        splits.append((train, np.setdiff1d(np.arange(80), train)))
        savemat(
            tmp_path / f"splits/{number}.mat", {"trainIdx": train[:, None] + 1.0, "testIdx": splits[-1][1][:, None] + 1}
        )
    rows = normalize(pixels.astype(float))
    expected = [100 * KNeighborsClassifier(1).fit(rows[a], labels[a]).score(rows[b], labels[b]) for a, b in splits]
    return load_dataset(tmp_path / "set.mat"), expected


def given(path, **more):
    return {"methods": [["nn"]], "split": {"kind": "given", "files": str(path)}, **more}


def test_each_file_is_a_repeat_in_natural_order_with_indices_into_the_datasets_own_file(published, tmp_path):
    faces, expected = published
    for source in (tmp_path / "splits", shutil.make_archive(tmp_path / "s", "zip", tmp_path, "splits")):
        (row,) = run(given(source), faces).rows
        assert row.by_repeat == pytest.approx(expected, abs=0.005)
        assert (row.score[0], row.sd) == pytest.approx((np.mean(expected), np.std(expected, ddof=1)), abs=0.005)
    assert run(given(source, repeats=3), faces).rows[0].by_repeat == pytest.approx(expected[:3], abs=0.005)
    assert run(Spec(**given(source)).replace(repeats=2), faces).spec.repeats == 2
    with pytest.raises(SpecError, match="12 repeats, but there are 11 files"):
        run(given(source, repeats=12), faces)


def test_a_link_carries_their_digest_and_asks_for_the_files(published, tmp_path):
    faces, files = published[0], read_split_path(tmp_path / "splits")
    sent = read_link(make_link(run(given(tmp_path / "splits"), faces), "http://x"))
    assert sent.spec.split.files == "own"
    with pytest.raises(SplitsNeededError, match="give the sender's 11 files"):
        rerun_of(sent, faces)
    with pytest.raises(SplitsNeededError, match="These are not"):
        rerun_of(sent, faces, splits=[files[::-1]])
    assert compare(sent, execute(rerun_of(sent, faces, splits=[files[:2], files]))).agrees


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"trainIdx": [0, 1], "testIdx": [5]}, "index 0 is out of range.*counted from 1 to 80"),
        ({"trainIdx": [1, 2], "testIdx": [81]}, "index 81 is out of range"),
        ({"trainIdx": [1, 2, 3], "testIdx": [3, 4]}, "overlap in 1"),
        ({"trainIdx": [1, 2, 2], "testIdx": [4]}, "2 is listed twice"),
        ({"trainIdx": [1.5], "testIdx": [4]}, "trainIdx must hold whole numbers"),
        ({"idx": [1]}, "has no variable trainIdx"),
    ],
)
def test_a_faulty_file_is_refused_by_name(published, tmp_path, variables, cause):
    savemat(tmp_path / "splits/7.mat", variables)
    with pytest.raises(SpecError, match=rf"7\.mat.*{cause}"):
        run(given(tmp_path / "splits"), published[0])


def test_the_folder_above_several_training_sizes_is_refused(published, tmp_path):
    shutil.copytree(tmp_path / "splits", tmp_path / "all/2Train")
    shutil.copytree(tmp_path / "splits", tmp_path / "all/3Train")
    with pytest.raises(SpecError, match="several folders, such as 2Train and 3Train"):
        run(given(tmp_path / "all"), published[0])


@pytest.mark.parametrize(
    "written",
    [
        lambda train, test: {"1.txt": train},
        lambda train, test: {"train_1.txt": train, "test_1.txt": test, "README.txt": ["About these"]},
        lambda train, test: {
            "1/train.txt": [f"{name} 7" for name in train],
            "1/test.txt": [f"{name} 7" for name in test],
        },
        lambda train, test: {"train/1.txt": train, "Test/1.txt": test},
        lambda train, test: {"gallery.txt": train, "probe.txt": test},
        lambda train, test: {"1.csv": [*(f"{name},test" for name in test), *(f"{name},Train" for name in train)]},
        lambda train, test: {
            "1.txt": ["\ufeff", *(f"C:/faces/{name}".replace("/", "\\").upper() for name in train), ""]
        },
    ],
)
def test_lists_of_file_names(small, tmp_path, written):
    for name, lines in written(small.files[::5], np.delete(small.files, np.s_[::5])).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes("\r\n".join(lines).encode())
    ((part, *_),) = prepare(given(tmp_path), small).all_trials
    assert part.train.tolist() == list(range(0, 80, 5)) and len(part.test) == 64


@pytest.mark.parametrize(("line", "cause"), [("1.pgm", "could be any of 8 images"), ("s1/77.pgm", "has no image")])
def test_a_name_must_be_one_image(small, tmp_path, line, cause):
    (tmp_path / "1.txt").write_text(line)
    with pytest.raises(SpecError, match=rf"1\.txt: .*{cause}"):
        prepare(given(tmp_path), small)


@pytest.mark.parametrize(("stray", "cause"), [("val_1.txt", "validation list"), ("all.txt", "has no test list")])
def test_a_stray_list_is_no_repeat(small, tmp_path, stray, cause):
    for name, files in {
        "train_1.txt": small.files[::2],
        "test_1.txt": small.files[1::2],
        stray: small.files[::3],
    }.items():
        (tmp_path / name).write_text("\n".join(files))
    with pytest.raises(SpecError, match=f"{stray} .*{cause}"):
        prepare(given(tmp_path), small)


def test_cais_printed_error_on_yale(real_data):
    spec = given(real_data / "splits/Yale/2Train")
    spec["split"]["separate_copies"] = True
    result = run(spec, load_dataset(real_data / "mat/Yale_32x32.mat"))
    assert result.spec.repeats == 50 and 100 - result.rows[0].score[0] == pytest.approx(56.6, abs=0.05)


def test_the_same_values_train_for_everybody(small):
    shots = (np.arange(80) % 10).astype(str)
    spec = {"methods": ["nn"], "split": {"kind": "shared", "attribute": "shot", "train_values": 3}, "repeats": 4}
    experiment = prepare(spec, replace(small, attributes={"shot": shots}))
    for train, test in (trial.part for trial in experiment.all_trials):
        assert len(train) == 24 and len(set(shots[train])) == 3 and not set(shots[train]) & set(shots[test])
    assert len(experiment.all_trials) == 4 and experiment.split_digest == "9bb6af421950822f"


@pytest.mark.parametrize(("people", "each"), [(5, 11), (10, 4), (9, 7)])
def test_indices_that_were_made_for_a_smaller_set_are_refused(small, tmp_path, people, each):
    places = np.arange(people * each).reshape(people, each) + 1
    savemat(tmp_path / "1.mat", {"trainIdx": places[:, :2].ravel(), "testIdx": places[:, 2:].ravel()})
    with pytest.raises(
        SpecError, match=rf"1\.mat was made for another dataset.* 1 to {places.size}, but this set has 80"
    ):
        prepare(given(tmp_path), small)


def test_cais_files_fit_their_own_set_only(real_data):
    sets = {name: load_dataset(real_data / f"mat/{name}_32x32.mat") for name in ("Yale", "ORL", "YaleB")}
    for name, faces in sets.items():
        assert not usage_warning(run(given(real_data / f"splits/{name}/5Train", repeats=2), faces))
    for files, name in [("ORL", "YaleB"), ("Yale", "ORL"), ("Yale", "YaleB")]:
        with pytest.raises(SpecError, match="made for another dataset"):
            prepare(given(real_data / f"splits/{files}/5Train"), sets[name])


@pytest.mark.parametrize(
    ("people", "shots", "said"),
    [
        (3, 10, "The split tests only 3 of the set's 8 people and uses only 30 of the set's 80 images."),
        (8, 4, "The split uses only 32 of the set's 80 images."),
        (8, 10, ""),
    ],
)
def test_a_split_that_leaves_much_out_says_so_in_the_headline(small, tmp_path, people, shots, said):
    places = np.arange(80).reshape(8, 10)[:people, :shots] + 1
    savemat(tmp_path / "1.mat", {"trainIdx": places[:, :2].ravel(), "testIdx": places[:, 2:].ravel()})
    result = read_link(make_link(run(given(tmp_path, name="A"), small), "http://x"))
    assert usage_warning(result) == said and said in headline(result) and said in study_headline([result])
