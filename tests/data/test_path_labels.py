import numpy as np
import pytest

from facecr_core.data import DatasetError, read_files


@pytest.mark.parametrize(
    ("pattern", "people"),
    [
        ("{}/{}.pgm", ("001", "002")),
        ("{}/IMG_{}.jpg", ("![a](b)", "=1+1")),
        ("{}_0{}.jpg", ("George_Bush", "George_Clooney")),
        ("{}-{}.png", ("s2", "s10")),
        ("{} ({}).jpg", ("Ann Lee", "Bo Li")),
        ("{}{}.bmp", ("ann", "bo")),
        ("{}_{}.bmp", ("001", "01x")),
        ("{}_0{}_051_07.png", ("001", "002")),
        ("{}.{}.jpg", ("User.1", "User.2")),
        ("{0}.AN{1}.3{1}.tiff", ("KA", "KL")),
        ("session{1}/{0}/a.jpg", ("ann", "bo")),
        ("{}/session{}/a.jpg", ("ann", "bo")),
        ("session{1}/{0}_{1}.jpg", ("ann", "bo")),
    ],
)
def test_layouts(make, pattern, people):
    faces = make.dataset(*(pattern.format(person, shot) for person in people for shot in (1, 2, 3)))
    assert faces.labels.tolist() == np.repeat(people, 3).tolist()


def test_words_after_the_person(make):
    yale = [f"subject0{person}.{ending}" for person in (1, 2) for ending in ("happy", "glasses.gif", "gif")]
    assert make.dataset(*yale).labels.tolist() == ["subject01"] * 3 + ["subject02"] * 3
    faces = make.dataset("ann_smile.jpg", "ann_sad.jpg", "bo_smile.jpg", "bo_sad - Copy.jpg")
    assert faces.labels.tolist() == ["ann", "ann", "bo", "bo"]


def test_a_number_before_a_word_reads_either_way(make):
    source = read_files(make.files("1_ann.jpg", "2_ann.jpg", "1_bo.jpg", "2_bo.jpg"))
    assert [source.dataset(key).labels[0] for key in source.readings] == ["1", "ann"]


def test_numbered_copies_of_a_name(make):
    assert make.dataset("A.jpg", "A (2).jpg", "B.jpg", "B (2).jpg").labels.tolist() == list("AABB")


def test_the_first_number_is_the_person_and_the_notes_offer_the_rest(make):
    faces = make.dataset(
        *(f"00{person}_{pose}_{light}.png" for person in (1, 2) for pose in (1, 2) for light in (1, 2))
    )
    assert faces.labels.tolist() == ["001"] * 4 + ["002"] * 4
    assert "up to the last number: 4 people (001_1, 001_2, 002_1, …) (labels='names')" in faces.notes[1]


def test_ar_names(make):
    faces = make.dataset("W-050-26.bmp", "M-001-08.bmp")
    assert faces.labels.tolist() == ["m-001", "w-050"]
    assert {name: values.tolist() for name, values in faces.attributes.items()} == {
        "gender": ["man", "woman"],
        "number": ["1", "50"],
        "shot": ["8", "26"],
        "session": ["1", "2"],
        "disguise": ["sunglasses", "scarf"],
    }


def test_yale_b_names(make):
    faces = make.dataset(
        "yaleB01_P00A+000E-20.pgm",
        "yaleB02_P00A-110E+65.pgm",
        "yaleB01_P00_Ambient.pgm",
        "yaleB01_P00A+050E-40.pgm.bad",
    )
    assert faces.attributes["light_angle"].tolist() == ["20", "98"]
    assert faces.attributes["light_subset"].tolist() == ["2", "5"]
    assert len(faces.clutter) == 2


@pytest.mark.parametrize("pattern", ["{side}/{person}/1.jpg", "{person}/{side}_set/1.jpg", "{side}ing/{person}_1.jpg"])
def test_train_and_test_folders(make, pattern):
    faces = make.dataset(*(pattern.format(side=s, person=p) for s in ("Train", "test") for p in ("Ann", "Val")))
    assert faces.labels.tolist() == ["Ann", "Ann", "Val", "Val"]
    assert faces.attributes["split"].tolist() == ["train", "test"] * 2


def test_validation_tests_only_if_nothing_else_does(make):
    names = ["train/a/1", "train/b/1", "val/a/1"]
    assert make.dataset(*names).attributes["split"].tolist() == ["train", "test", "train"]
    assert make.dataset(*names, "test/b/1").attributes["split"].tolist() == ["train", "", "test", "train"]


def test_another_reading_keeps_pixels_with_their_files(make, orl):
    names = ["x/b_1.jpg", "x/a_1.jpg", "y/b_2.jpg", "y/a_2.jpg"]
    source = read_files(make.files(*names))
    assert list(source.readings) == ["folders", "names"]
    for reading, labels in (("folders", "xxyy"), ("names", "aabb")):
        faces = source.dataset(reading)
        assert faces.labels.tolist() == list(labels)
        assert np.array_equal(faces.images, orl.images[[10 * names.index(file) for file in faces.files]])
    with pytest.raises(DatasetError, match="Did you mean 'folders'"):
        source.dataset("folder")


def test_a_stray_image_is_left_out_and_named(make):
    faces = make.dataset("data/a/1", "data/a/2", "data/b/1", "data/b/2", "preview.png")
    assert faces.fingerprint == make.dataset("a/1", "a/2", "b/1", "b/2").fingerprint
    assert [(issue.kind, issue.files) for issue in faces.issues] == [("No label", ("preview.png",))]


def test_letter_case_does_not_split_a_person(make):
    faces = make.dataset("ann_1.jpg", "Ann_2.jpg", "ann_3.jpg", "bo_1.jpg", "bo_2.jpg")
    assert faces.labels.tolist() == ["ann"] * 3 + ["bo"] * 2
    assert [issue.kind for issue in faces.issues] == ["Spelling"]


def test_one_number_among_men_and_women_is_two_people(make):
    source = read_files(make.files(*(f"{gender}/0{person}/1.jpg" for gender in ("men", "women") for person in (1, 2))))
    assert source.dataset().labels.tolist() == ["men/01", "men/02", "women/01", "women/02"]


@pytest.mark.parametrize(
    "names",
    [
        ("ann/1.jpg", "ann/2.jpg"),
        ("1.jpg", "2.jpg", "11.jpg", "12.jpg"),
        ("train/1.jpg", "train/2.jpg", "test/3.jpg"),
        ("yaleB01_P00A+000E+00", "yaleB01_P00A+000E-20", "yaleB01_P00A+005E-10", "yaleB01_P00A+005E-20"),
    ],
)
def test_fewer_than_two_people(make, names):
    with pytest.raises(DatasetError, match=r"two people"):
        make.dataset(*names)
