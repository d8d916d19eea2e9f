"""Vectors that were computed elsewhere, beside a set's images."""

import numpy as np
import pytest
from scipy.io import savemat
from sklearn.neighbors import KNeighborsClassifier

from facecr_core import DatasetError, SpecError, load_dataset, run
from facecr_core.data import read_files
from facecr_core.errors import FaceCRError
from facecr_core.evaluation.local import execute, prepare
from facecr_core.reporting.sharing import make_link, read_link, result_to_json
from facecr_core.reporting.verification import compare, rerun_of
from tests.photos import write_table

ON_THEM = [{"embeddings": "net", "steps": ["nn"]}, {"embeddings": "net", "name": "crc_rls", "dims": 20}]
SPEC = {"methods": [*ON_THEM, {"name": "nn", "dims": 20}], "size": (28, 23)}


@pytest.fixture(scope="module")
def vectors():
    rng = np.random.default_rng(0)
    return (rng.normal(size=(40, 1, 48)) + 1.3 * rng.normal(size=(40, 10, 48))).reshape(400, 48).astype(np.float32)


@pytest.fixture(scope="module")
def file(tmp_path_factory, orl, vectors):
    path = tmp_path_factory.mktemp("embeddings") / "net.npz"
    np.savez(path, files=orl.files[::-1], vectors=vectors[::-1])
    return path


@pytest.fixture(scope="module")
def faces(file):
    return load_dataset("orl", embeddings=file)


def test_they_join_by_name_from_every_kind_of_file(faces, orl, vectors, tmp_path):
    assert np.array_equal(faces.embeddings["net"], vectors) and faces.fingerprint == orl.fingerprint
    names = [f"C:\\data\\att\\{name.replace('/', chr(92))}" for name in orl.files]
    savemat(tmp_path / "a.mat", {"names": np.array(names, object), "X": vectors.T.astype(float), "y": orl.labels})
    rows = [[name.removesuffix(".pgm"), *map(repr, row)] for name, row in zip(orl.files, vectors.tolist(), strict=True)]
    write_table(tmp_path / "b.csv", ["file", *(f"f{n}" for n in range(48))], rows, encoding="utf-8-sig")
    both = load_dataset("orl", embeddings=[tmp_path / "a.mat", tmp_path / "b.csv"])
    assert both.embeddings_digests == dict.fromkeys("ab", faces.embeddings_digests["net"])


def test_a_bad_cell_in_the_first_row_does_not_hide_its_column(orl, vectors, tmp_path):
    def read(cell):
        rows = [[name, *row] for name, row in zip(orl.files, vectors.tolist(), strict=True)]
        rows[0][1] = cell
        return load_dataset("orl", embeddings=write_table(tmp_path / "net.csv", ["file", *range(48)], rows))

    assert np.array_equal(read("").embeddings["net"][1:], vectors[1:]) and read("").issues[-1].files == (orl.files[0],)
    with pytest.raises(DatasetError, match="Line 2 has '#DIV/0!'"):
        read("#DIV/0!")


@pytest.mark.parametrize("kind", ["npz", "csv"])
def test_a_file_among_the_images_is_found(small, zipped, vectors, tmp_path, kind):
    names = [f"{label}/{number}.png" for number, label in enumerate(small.labels)]
    np.savez(tmp_path / "net.npz", paths=names, features=vectors[:80])
    write_table(tmp_path / "net.csv", ["path", *range(48)], [[n, *v] for n, v in zip(names, vectors, strict=False)])
    extra = {f"net.{kind}": (tmp_path / f"net.{kind}").read_bytes()}
    faces = read_files([("a.zip", zipped(small.images, small.labels, extra))]).dataset()
    assert np.array_equal(faces.embeddings["net"], vectors[:80]) and not (faces.attributes or faces.issues)


def test_they_run_on_the_same_split_as_the_pixels(faces, vectors):
    experiment = prepare(SPEC, faces)
    result, (train, test) = execute(experiment), experiment.all_trials[0].part
    oracle = KNeighborsClassifier(1, metric="cosine").fit(vectors[train], faces.labels[train])
    assert experiment.splitter.classes[result.cells[0].predicted].tolist() == oracle.predict(vectors[test]).tolist()
    assert result.spec.titles == ["NN on net embeddings", "CRC_RLS on net embeddings", "NN"]
    assert result.rows[2].score == run(SPEC | {"methods": SPEC["methods"][2:]}).rows[0].score


def test_damage_leaves_them_undefined(faces):
    rows = run(SPEC | {"corruption": {"kind": "block"}, "sweep": {"level": [0, 0.2]}}, faces).rows
    assert [bool(row.score) for row in rows] == [True, False, True, False, True, True]
    assert "undamaged images" in rows[1].undefined


def test_a_missing_or_empty_vector_is_never_scored(orl, vectors, tmp_path):
    np.savez(tmp_path / "net.npz", files=orl.files[1:], vectors=vectors[1:] * (np.arange(399) != 5)[:, None])
    faces = load_dataset("orl", embeddings=tmp_path / "net.npz")
    assert [issue.files for issue in faces.issues] == [("s1/1.pgm", "s1/7.pgm")]
    assert "lack 2 of the images" in run(SPEC, faces).rows[0].undefined


def test_what_is_ambiguous_is_refused(orl, vectors, tmp_path):
    for arrays, words in [
        ({"vectors": vectors}, "No column or array in it names the images"),
        ({"files": orl.files, "a": vectors, "b": vectors}, "Any of a, b"),
        ({"files": [name[name.index("/") + 1 :] for name in orl.files], "a": vectors}, "fits 40 images"),
        ({"files": orl.files[[0, 0]], "a": vectors[:2]}, "two different vectors"),
        ({"files": orl.files.astype(object), "a": vectors}, "pickled"),
    ]:
        np.savez(tmp_path / "a.npz", **arrays)
        with pytest.raises(DatasetError, match=words):
            load_dataset("orl", embeddings=tmp_path / "a.npz")
    for method, words in [
        ({"embeddings": "a", "name": "regional_crc"}, "needs images"),
        ({"embeddings": "a.npz", "name": "nn"}, "beside the dataset"),
    ]:
        with pytest.raises(SpecError, match=words):
            run({"methods": [method]})


def test_a_link_checks_what_is_at_hand_and_says_what_is_not(faces, file, orl, vectors):
    result = run(SPEC | {"embeddings": str(file)})
    assert str(file.parent) not in result_to_json(result)
    sent = read_link(make_link(result, "http://x"))
    for here, checked in [
        (orl.with_embeddings({"renamed": vectors}), True),
        (orl.with_embeddings({"net": vectors[::-1]}), False),
        (orl, False),
    ]:
        verdict = compare(sent, execute(rerun_of(sent, here)))
        assert verdict.agrees and ("Not checked, as it cannot be run here: NN on net" not in str(verdict)) == checked
        assert verdict.marked(sent).mark == (None if checked else "outside")
    with pytest.raises(FaceCRError, match=r"cannot be checked.*embeddings 'net'"):
        rerun_of(run(SPEC | {"methods": ON_THEM}, faces), orl)


def test_the_commands_take_them(file, facecr, tmp_path):
    (tmp_path / "net.npz").write_bytes(file.read_bytes())
    (tmp_path / "s.toml").write_text('embeddings = "net.npz"\nmethods = [{ embeddings = "net", steps = ["crc"] }]')
    assert "CRC on net embeddings" in facecr("run", "s.toml", "--out", "r.json")[1]
    assert [facecr("verify", "r.json", *more)[0] for more in ([], ["--embeddings", file])] == [2, 0]
