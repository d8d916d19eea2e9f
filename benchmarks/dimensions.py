"""How the default number of dimensions was chosen. Run `python -m benchmarks.dimensions`.

Each rule is judged by how far it falls short of the best of all the rules, for each method, set and training size.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.common import heading, report
from benchmarks.protocols import faces_named
from facecr_core import run
from facecr_core.steps.projections import AUTO_MOST

METHODS = ["crc_rls", "kcrc", "nn", "lrc", "fisherfaces", "procrc", "nrc"]
SEED = 7  # not the default, whose splits are those that users see
# The image size, the training images per person, and the repeats.
SETS = {
    "orl": (None, (1, 2, 3, 5, 8), 10),
    "Yale": (None, (1, 2, 3, 5, 8), 10),
    "YaleB": (None, (1, 2, 5, 10, 20), 3),
    "FERET": (None, (1, 2, 4), 3),
    "ar": ((60, 43), (1, 2, 4, 7), 3),
    "lfw": ((56, 40), (1, 2, 5), 3),
}


def share_of_training(share: float, least: int, train: int) -> int:
    return min(max(round(share * train), least), AUTO_MOST)


RULES: dict[str, Callable[[int], int]] = {
    **{f"Always {dims}": partial(share_of_training, 0, dims) for dims in (80, 150, 300)},
    **{
        f"{share:.0%}, at least {least}": partial(share_of_training, share, least)
        for share in (0.4, 0.5, 0.6, 0.7)
        for least in (50, 100)
    },
}


def main() -> None:
    scores: dict[tuple[str, int, int], list[float]] = {}  # by set, training size and method: each rule's
    for name, (size, sizes, repeats) in SETS.items():
        faces = faces_named(name)
        for each in sizes:
            dims = [rule(each * len(set(faces.labels))) for rule in RULES.values()]
            spec = {"methods": METHODS, "size": size, "split": {"train_per_person": each}, "repeats": repeats}
            result = run(spec | {"seed": SEED, "sweep": {"dims": (swept := sorted(set(dims)))}}, faces)
            for method in range(len(METHODS)):
                own = {swept[row.point]: row.score[0] for row in result.rows if row.method == method and row.score}
                if own:
                    scores[name, each, method] = [own[count] for count in dims]
    table = np.array(list(scores.values()))
    losses, of_crc = table.max(axis=1, keepdims=True) - table, np.array([key[2] == 0 for key in scores])
    heading("Dimensions", "Mean loss", "CRC_RLS's mean loss", "CRC_RLS on ORL, 5 train", "On Yale B, 5 train")
    for index, rule in enumerate(RULES):
        loss, examples = losses[:, index], (scores[name, 5, 0][index] for name in ("orl", "YaleB"))
        report(rule, f"{loss.mean():.2f}", f"{loss[of_crc].mean():.2f}", *(f"{score:.1f}" for score in examples))


if __name__ == "__main__":
    main()
