"""The tables of docs/regional-crc.md: `python -m benchmarks.regional [SECTION ...]`.

FACECR_DATA names a folder that holds AR/, CroppedYale/, mat/, splits/ and photos/LFW/.
"""

import argparse
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.lbph import LBPH
from benchmarks.protocols import Case, faces_named, first_split, measure, preset, published_splits, random_split
from facecr_core import run
from facecr_core.draws import Purpose, bits
from facecr_core.evaluation.corruptions import bundled_picture
from facecr_core.formats.result import OPEN_SET_FALSE_ACCEPTS

Table = Iterator[list[Any]]  # the heading, then the rows

OURS = ["elastic_kcrc", "regional_crc"]
_ONE_IMAGE = {"kind": "metadata", "train": {"shot": [1]}, "test": {"shot": range(2, 27)}}

# Each with Elastic KCRC's target.
TARGETS = {
    "LFW, 5 train": (first_split("lfw", 5), 88),
    "FERET 32×32, 3 train": (first_split("FERET", 3), 95),
    "Yale B 32×32, 5 train": (published_splits("YaleB", 5), 98.5),
    "Yale 32×32, 2 train": (published_splits("Yale", 2), 87),
    "ORL 32×32, 2 train": (published_splits("ORL", 2), 97),
    "AR, 1 train": (Case("ar", {"split": _ONE_IMAGE}), 98.5),
    "AR recognition": (preset("ar_recognition"), 99.7),
    "AR gender, 60×43": (preset("ar_gender"), 99.5),
    "AR sunglasses": (preset("ar_sunglasses"), 99.5),
    "AR scarf": (preset("ar_scarf"), 99.5),
    "AR block 50%": (preset("ar_block", 0.5), 94),
    "AR block 60%": (preset("ar_block", 0.6), 90),
    "AR block 70%": (preset("ar_block", 0.7), 82),
}
# Here the target is to come within a point of Regional CRC.
OTHERS = {
    "AR gender, 165×120": preset("ar_gender", size=(165, 120)),
    "AR pixels 50%": preset("ar_pixels", 0.5),
    "AR block 30%": preset("ar_block", 0.3),
    "Yale B, 32 train, 5 splits": preset("yale_by_person", size=(96, 84)),
    "Yale B, Wright's block 50%": preset("wright_block", 0.5),
    "Yale B, Wright's pixels 80%": preset("wright_pixels", 0.8),
    "Yale B, subset 1 train, 5 test": preset("yale_lighting"),
    "ORL, 5 train, 10 splits": random_split("orl"),
    "ORL, 1 train": random_split("orl", train=1),
    "ORL jittered, 5 train": random_split("orl_jittered"),
    "ORL jittered twice as far, 5 train": random_split("orl_jittered_twice"),
}
PIPELINES = [
    {"label": label, "steps": [step, "eigenfaces", "crc"], "dims": 300}
    for label, step in [
        ("Equalised", "equalize"),
        ("Gabor", "gabor"),
        ("LBP", "lbp"),
        ("Detail layer", {"step": "bilateral", "layer": "detail"}),
    ]
]
ABLATION_CASES = {
    "Yale B, 5 train, split 1": published_splits("YaleB", 5, repeats=1),
    "ORL, 2 train, splits 1–2": published_splits("ORL", 2, repeats=2),
    "AR block 70%": TARGETS["AR block 70%"][0],
}
VARIANTS: dict[str, dict[str, Any]] = {
    "Elastic KCRC": {"name": "elastic_kcrc"},
    "– no movement": {"name": "elastic_kcrc", "reach": 0},
    "– no lines": {"name": "elastic_kcrc", "lines": False},
    "– no whitening": {"name": "elastic_kcrc", "whiten": False},
    "– no mirror image": {"name": "elastic_kcrc", "mirror": False},
    "– no trust": {"name": "elastic_kcrc", "trust": False},
    "Regional CRC": {"name": "regional_crc"},
    "– fine view alone": {"name": "regional_crc", "coarse": False},
    "– coarse view alone": {"name": "regional_crc", "fine": "off"},
}
PEER_CASES = (
    "LFW, 5 train",
    "Yale 32×32, 2 train",
    "ORL 32×32, 2 train",
    "FERET 32×32, 3 train",
    "AR scarf",
    "AR block 70%",
    "AR recognition",
    "Yale B 32×32, 5 train",
)
OPEN_SET_CASES = ("LFW, 5 train", "FERET 32×32, 3 train", "AR recognition", "AR scarf", "AR block 50%")


def targets() -> Table:
    yield ["Protocol", "Target", "Elastic KCRC", "Second half", "Regional CRC", "Second half"]
    for title, (case, target) in {**TARGETS, **{title: (case, None) for title, case in OTHERS.items()}}.items():
        elastic, regional = measure(case, OURS)
        least = regional.everyone - 1 if target is None else float(target)
        missed = "" if round(elastic.everyone, 6) >= least else " ✗"
        yield [title, least, f"{elastic.everyone:.2f}{missed}", elastic.remaining, *regional]


def peers() -> Table:
    yield ["Protocol", *(pipeline["label"] for pipeline in PIPELINES), "LBPH"]
    for title in PEER_CASES:
        yield [title, *(accuracy.everyone for accuracy in measure(TARGETS[title][0], PIPELINES, {"LBPH": LBPH()}))]


def pictures() -> Table:
    cases = {title: case for title, (case, _) in TARGETS.items() if "block" in title}
    occluders = {
        "A stranger's face": faces_named("orl").images[0],
        "Flower": bundled_picture("flower"),
        "Random pixels": bits(128 * 128, Purpose.DAMAGE, 0).astype(np.uint8).reshape(128, 128),
    }
    yield ["Picture", *cases]
    for name, picture in occluders.items():
        pairs = (measure(case, OURS, picture=picture) for case in cases.values())
        yield [name, *(" / ".join(f"{accuracy.everyone:.2f}" for accuracy in pair) for pair in pairs)]


def open_set() -> Table:
    yield ["Protocol", "Elastic KCRC", "Regional CRC"]
    for title in OPEN_SET_CASES:
        case = TARGETS[title][0]
        spec = case.spec | {"split": case.spec["split"] | {"withhold": 0.3}, "methods": OURS, "curves": True}
        yield [
            title,
            *(
                row.curves["open_set"][OPEN_SET_FALSE_ACCEPTS.index(1)]
                for row in run(spec, faces_named(case.faces)).rows
            ),
        ]


def ablation() -> Table:
    yield ["Variant", *ABLATION_CASES]
    columns = [measure(case, list(VARIANTS.values())) for case in ABLATION_CASES.values()]
    for name, *accuracies in zip(VARIANTS, *columns, strict=True):
        yield [name, *(accuracy.everyone for accuracy in accuracies)]


SECTIONS: dict[str, Callable[[], Table]] = {
    "targets": targets,
    "peers": peers,
    "pictures": pictures,
    "open-set": open_set,
    "ablation": ablation,
}


def _print_row(row: list[Any]) -> None:
    texts = ("–" if value is None else f"{value:.2f}" if isinstance(value, float) else value for value in row)
    print("|", " | ".join(texts), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.regional", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; by default all")
    names = parser.parse_args().sections or list(SECTIONS)
    if unknown := [name for name in names if name not in SECTIONS]:
        parser.error(f"There is no section '{unknown[0]}'. Choose from {', '.join(SECTIONS)}.")
    for name in names:
        table = SECTIONS[name]()
        heading = next(table)
        print(f"\n## {name.capitalize()}\n")
        _print_row(heading)
        _print_row(["---"] * len(heading))
        for row in table:
            _print_row(row)


if __name__ == "__main__":
    main()
