"""Published protocols on AR and Extended Yale B, as specs."""

from dataclasses import dataclass
from typing import Any, Literal

from facecr_core.data import Dataset
from facecr_core.evaluation.spec import Spec
from facecr_core.formats.model import validated
from facecr_core.known_sets import SET_TITLES, FaceSet

DETAIL_FIRST = "Detail before resizing"
OURS = "regional_crc"  # runs beside the papers' methods, last


@dataclass(frozen=True)
class Preset:
    title: str
    face_set: FaceSet
    topic: (
        Literal["recognition", "gender", "occlusion"] | None
    )  # the screen that offers it; None is for the record alone
    spec: Spec

    @property
    def published(self) -> Spec:
        """Without our own method, which takes longer than all the others and is in none of the papers' tables."""
        return self.spec.replace(methods=[each.model_dump() for each in self.spec.methods if each.name != OURS])


def face_set_of(dataset: Dataset) -> FaceSet | None:
    """Which known set's protocols suit this dataset, going by the attributes read from its file names."""
    if {"shot", "number", "disguise"} <= dataset.attributes.keys():
        return "ar"
    return "yaleb" if "light_subset" in dataset.attributes else None


def _at_300(method: str | dict[str, Any]) -> dict[str, Any]:
    """The papers' tables have 300 dimensions, or are read as having them, however few the training images."""
    return ({"name": method} if isinstance(method, str) else method) | {"dims": 300}


def _spec(size: tuple[int, int], split: dict[str, Any], methods: list[Any], **rest: Any) -> Spec:
    fields = {"dataset": "own", "size": size, "split": split, "methods": [*map(_at_300, methods), OURS], **rest}
    return validated(Spec, fields)


def _detail_first(face_set: FaceSet, size: tuple[int, int], split: dict[str, Any], **rest: Any) -> Preset:
    """The detail layer of the images as distributed, resized afterwards."""
    steps = [
        {"step": "bilateral", "layer": "detail"},
        {"step": "resize", "height": size[0], "width": size[1]},
        "eigenfaces",
        "crc",
    ]
    fields = {"dataset": "own", "size": _AR if face_set == "ar" else (192, 168), "split": split, **rest}
    title = f"{SET_TITLES[face_set]} {rest.get('target', 'recognition')}, filtered before resizing"
    return Preset(
        title, face_set, None, validated(Spec, fields | {"methods": [_at_300({"label": DETAIL_FIRST, "steps": steps})]})
    )


def _by(attribute: str, train: Any, test: Any, **rest: Any) -> dict[str, Any]:
    return {"kind": "metadata", "train": {attribute: train}, "test": {attribute: test}, **rest}


def _damage(kind: str, *levels: float) -> dict[str, Any]:
    return {"corruption": {"kind": kind}, "sweep": {"level": levels}}


_AR, _AR_SMALL = (165, 120), (60, 43)
_UNDISGUISED = [*range(1, 8), *range(14, 21)]
_SESSIONS = _by("shot", range(1, 8), range(14, 21))
_EXPRESSIONS = _by("shot", range(1, 5), range(14, 18))
_WRIGHT_AR_TRAIN = [1, 2, 3, 4, 14, 15, 16, 17]
_WRIGHT_YALE = _by("light_subset", [1, 2], [3])
_KHAJI: list[dict[str, Any]] = [
    {"name": "nn"},
    {"name": "lrc"},
    {"name": "svm", "pairwise": True},
    {"name": "src"},
    {"name": "crc_rls"},
    {"name": "bf_crc"},
    {"name": "bf_detail_crc"},
]
_ZHANG = ["kcrc", "kpca_nn", "crc_rls"]
_ROBUST = [{"name": "src", "identity": True}, {"name": "rrc", "tau": 0.6}]
_LATER = ["procrc", "nrc", {"name": "rrc", "eigenfaces": True}]
_AR_DIMS, _YALE_DIMS = {"dims": (54, 120, 300)}, {"dims": (84, 150, 300)}
_LIGHTINGS = {"kind": "shared", "attribute": "light_position", "train_values": 32}
_GENDER = _by("number", range(1, 26), range(26, 51), only={"shot": _UNDISGUISED})
_HALVES = {"kind": "random", "train_per_person": 32}

PRESETS: dict[str, Preset] = {
    "ar_recognition": Preset(
        "AR recognition (Khaji table 3, Zhang & Dong table I)",
        "ar",
        "recognition",
        _spec(_AR, _SESSIONS, [*({**method, "size": _AR_SMALL} for method in _KHAJI), "kcrc"], sweep=_AR_DIMS),
    ),
    "ar_cost": Preset(
        "AR recognition, all at full size (Zhang & Dong's cost claim)",
        "ar",
        "recognition",
        _spec(_AR, _SESSIONS, ["src", "crc_rls", "kcrc"]),
    ),
    "ar_later": Preset(
        "AR recognition with ProCRC, NRC and RRC",
        "ar",
        "recognition",
        _spec(_AR_SMALL, _SESSIONS, _LATER, sweep=_AR_DIMS),
    ),
    "yale_recognition": Preset(
        "Yale B recognition (Khaji table 2)",
        "yaleb",
        "recognition",
        _spec((54, 48), _LIGHTINGS, _KHAJI, sweep=_YALE_DIMS, repeats=5),
    ),
    "yale_by_person": Preset(
        "Yale B recognition, each person's own 32 lightings",
        "yaleb",
        "recognition",
        _spec((54, 48), _HALVES, _KHAJI, sweep=_YALE_DIMS, repeats=5),
    ),
    "yale_lighting": Preset(
        "Yale B, frontal light against extreme light",
        "yaleb",
        "recognition",
        _spec((96, 84), _by("light_subset", [1], [5]), ["crc_rls"]),
    ),
    "ar_gender": Preset(
        "AR gender (Khaji table 1)",
        "ar",
        "gender",
        _spec(_AR_SMALL, _GENDER, _KHAJI, target="gender"),
    ),
    "ar_detail_first": _detail_first("ar", _AR_SMALL, _SESSIONS, sweep=_AR_DIMS),
    "yale_detail_first": _detail_first("yaleb", (54, 48), _LIGHTINGS, sweep=_YALE_DIMS, repeats=5),
    "gender_detail_first": _detail_first("ar", _AR_SMALL, _GENDER, target="gender"),
    "ar_sunglasses": Preset(
        "Real sunglasses (Zhang & Dong table II)",
        "ar",
        "occlusion",
        _spec(_AR, _by("shot", [1, 5, 6], [8, 9, 10, 21, 22, 23]), _ZHANG),
    ),
    "ar_scarf": Preset(
        "Real scarves (Zhang & Dong table II)",
        "ar",
        "occlusion",
        _spec(_AR, _by("shot", [1, 5, 6], [11, 12, 13, 24, 25, 26]), _ZHANG),
    ),
    "ar_pixels": Preset(
        "Pixel corruption (Zhang & Dong table III)",
        "ar",
        "occlusion",
        _spec(_AR, _EXPRESSIONS, _ZHANG, **_damage("pixels", 0.1, 0.2, 0.3, 0.4, 0.5)),
    ),
    "ar_block": Preset(
        "Block occlusion (Zhang & Dong table IV)",
        "ar",
        "occlusion",
        _spec(_AR, _EXPRESSIONS, _ZHANG, **_damage("block", 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)),
    ),
    "wright_sunglasses": Preset(
        "Real sunglasses (Wright et al.)",
        "ar",
        "occlusion",
        _spec((83, 60), _by("shot", _WRIGHT_AR_TRAIN, [8, 21]), _ROBUST),
    ),
    "wright_scarf": Preset(
        "Real scarves (Wright et al.)",
        "ar",
        "occlusion",
        _spec((83, 60), _by("shot", _WRIGHT_AR_TRAIN, [11, 24]), _ROBUST),
    ),
    "wright_block": Preset(
        "Block occlusion (Wright et al.)",
        "yaleb",
        "occlusion",
        _spec((96, 84), _WRIGHT_YALE, _ROBUST, **_damage("block", 0.4, 0.5)),
    ),
    "wright_pixels": Preset(
        "Pixel corruption (Wright et al.)",
        "yaleb",
        "occlusion",
        _spec((96, 84), _WRIGHT_YALE, _ROBUST, **_damage("pixels", 0.7, 0.8, 0.9)),
    ),
}
