import pytest
from hypothesis import given

from facecr_core import Spec, SpecError, load_spec
from facecr_core.evaluation.spec_file import spec_from_toml
from facecr_core.formats.model import validated
from facecr_core.formats.privacy import for_link
from facecr_core.formats.toml import spec_to_toml
from tests.strategies import specs

CLEAN = 'methods = ["nn", { name = "crc_rls", dims = 30, label = "Zoë" }]\n[split]\ntrain_per_person = 3\n'


@given(specs())
def test_toml_round_trip(spec):
    assert spec_from_toml(spec_to_toml(spec).encode()) == spec


def test_every_default_is_written_out():
    written = spec_to_toml(validated(Spec, {"methods": ["kcrc"]}))
    assert all(f"{key} = " in written for key in ("version", "seed", "train_per_person", "dims", "lam", "gamma"))


def test_an_attribute_gets_a_disjoint_split_and_a_cross_validated_lambda():
    spec = validated(Spec, {"target": "gender", "methods": ["crc_rls", {"name": "kcrc", "lam": 1}]})
    assert (spec.split.kind, [method.parameters["lam"] for method in spec.methods]) == ("disjoint", ["cv", 1])


def test_twins_get_distinct_titles():
    methods = ["nn", "nn", {"name": "crc_rls", "lam": 1}, "crc_rls", {"name": "src", "label": "NN"}]
    titles = validated(Spec, {"methods": methods}).titles
    assert titles == ["NN", "NN #2", "CRC_RLS (λ 1)", "CRC_RLS (λ 0.001)", "NN (SRC)"]
    assert validated(Spec, {"methods": methods[2:4], "sweep": {"lam": [2]}}).titles == ["CRC_RLS", "CRC_RLS #2"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"repeat": 2}, "Did you mean 'repeats'"),
        ({"Seed": 2}, "Did you mean 'seed'"),
        ({"methods": ["kcrk"]}, "Did you mean 'kcrc'"),
        ({"methods": []}, "methods: .*at least 1"),
        ({"methods": [{"name": "nn", "lam": 1}]}, "Unknown parameter of NN 'lam'"),
        ({"methods": [{"name": "src", "lam": -1}]}, "SRC's lam must be positive"),
        ({"methods": ["BF+CRC_RLS"]}, "Did you mean 'bf_crc'"),
        ({"methods": ["CRC"]}, "Did you mean 'crc_rls'"),
        ({"methods": "nn"}, "must be a list"),
        ({"split": {"repeats": 2}}, "belongs at the top"),
        ({"split": {"kind": "randm"}}, "Did you mean 'random'"),
        ({"split": {"folds": 3}}, "Unknown key 'folds'"),
        ({"split": {"kind": "disjoint"}}, "cannot recognise people"),
        ({"target": "gender", "split": {"kind": "random"}}, "use a disjoint"),
        ({"corruption": {"level": 0.3}}, "needs its kind"),
        ({"corruption": {"kind": "block"}}, "needs a level"),
        ({"corruption": {"kind": "block", "level": 30}}, "level of corruption: .*less than or equal to 1, but is 30"),
        ({"sweep": {"dim": [3]}}, "Did you mean 'dims'"),
        ({"sweep": {"dims": [3, 0]}}, "dims must be positive"),
        ({"sweep": {"dims": [3, 3]}}, "repeats a value"),
        ({"sweep": {"train_per_person": [0]}}, "greater than or equal to 1"),
        ({"repeats": 200, "sweep": {"dims": list(range(1, 60)), "train_per_person": [1, 2]}}, "the limit is"),
        ({"version": 4}, "newer FaceCR"),
    ],
)
def test_a_faulty_spec_names_its_cause(change, cause):
    with pytest.raises(SpecError, match=cause):
        validated(Spec, {"methods": ["nn"], **change})


def test_a_spec_saved_on_windows_is_the_same_spec():
    assert spec_from_toml(CLEAN.replace("\n", "\r\n\r\n").encode("utf-8-sig")) == spec_from_toml(CLEAN.encode())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b'dataset = "C:\\Users\\me"\n' + CLEAN.encode(), "single quotes"),
        (b'dataset = "data\\faces"\n' + CLEAN.encode(), "backslash"),
        (b"My experiment\n" + CLEAN.encode(), "line 1"),
    ],
)
def test_an_unreadable_spec_names_its_cause(data, cause):
    with pytest.raises(SpecError, match=cause):
        spec_from_toml(data)


def test_paths_are_taken_from_the_specs_folder_and_leave_a_portable_spec(tmp_path):
    (tmp_path / "a.toml").write_text(
        "dataset = 'data\\faces'\nmethods = [{ name = 'x', estimator = 'm.py:M', w = '/me' }]"
    )
    spec = load_spec(tmp_path / "a.toml")
    assert (spec.dataset, spec.methods[0].estimator) == (str(tmp_path / "data/faces"), str(tmp_path / "m.py:M"))
    assert "/" not in for_link(spec).model_dump_json()
