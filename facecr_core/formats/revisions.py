"""What has changed, beside the steps, in how figures are made. A stored spec names the revisions that it ran with."""

# As for a step: one sentence for each time that the figures changed. "split" covers every kind of fold.
CHANGES: dict[str, tuple[str, ...]] = {
    "split": (),
    "damage": (),
    "alignment": (),
    "statistics": (
        "ties between fractional weights now count, and a few repeats are allowed more room to differ",
        "intervals and p-values now come from a jackknife over people and repeats, calibrated on real faces",
    ),
}


def latest_revision(part: str) -> int:
    return 1 + len(CHANGES[part])
