"""What has changed since a spec was stored."""

from typing import NamedTuple

from facecr_core.formats.revisions import CHANGES, latest_revision
from facecr_core.formats.spec import FrozenSpec, Revisions
from facecr_core.steps.registry import STEPS
from facecr_core.titles import step_title


class Change(NamedTuple):
    sentence: str
    methods: frozenset[int]  # whose accuracies it can move
    of_split: bool = False


def todays_revisions(aligned: bool = False) -> Revisions:
    return Revisions(**{name: latest_revision(name) for name in CHANGES if aligned or name != "alignment"})


def changes_since(spec: FrozenSpec) -> list[Change]:
    """The revisions that a run of `spec` today does not share with it. Its steps must be in the registry."""
    everyone, found = frozenset(range(len(spec.methods))), []
    users: dict[tuple[str, int], set[int]] = {}
    for index, method in enumerate(spec.methods):
        for step in method.steps or ():
            users.setdefault((step.step, step.revision), set()).add(index)
    for (name, revision), methods in users.items():
        found.append(Change(_sentence(step_title(name), revision, STEPS[name].changes), frozenset(methods)))
    found.append(Change(_sentence("The split", spec.revisions.split, CHANGES["split"]), everyone, of_split=True))
    if spec.revisions.alignment:
        sentence = _sentence("The cropping of faces", spec.revisions.alignment, CHANGES["alignment"])
        found.append(Change(sentence, everyone, of_split=True))
    if spec.damaged:
        found.append(Change(_sentence("The damage", spec.revisions.damage, CHANGES["damage"]), everyone))
    found.append(
        Change(_sentence("The statistical test", spec.revisions.statistics, CHANGES["statistics"]), frozenset())
    )
    return [change for change in found if change.sentence]


def as_run_today(spec: FrozenSpec, aligned: bool) -> dict:
    """The spec's fields, with today's revisions."""
    data = spec.model_dump(exclude_none=True)
    for method in data["methods"]:
        for step in method.get("steps", ()):
            step["revision"] = STEPS[step["step"]].revision()
    return data | {"align": aligned, "revisions": todays_revisions(aligned)}


def _sentence(what: str, stored: int, changes: tuple[str, ...]) -> str:
    if stored > 1 + len(changes):
        return f"{what} has revision {stored}, from a newer FaceCR; this one has {1 + len(changes)}."
    return f"{what} has been revised: {'; '.join(changes[stored - 1 :])}." if changes[stored - 1 :] else ""
