"""What the readers have to say about a set's files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from facecr_core.errors import DatasetError

TABLE_NOT_USED = "Table not used"
EMPTY_COLUMN = "Empty column"
UNKNOWN_ENCODING = "Names in an unknown encoding"
MANY_LEFT_OUT = "Many images left out"
NOT_CROPPED = "Faces not cropped"
# The set may not be the one that was meant.
SERIOUS = (TABLE_NOT_USED, EMPTY_COLUMN, UNKNOWN_ENCODING, MANY_LEFT_OUT, NOT_CROPPED)
NO_EMBEDDING = "No embedding"
NO_FACE = "No face"
SEVERAL_FACES = "Several faces"


@dataclass(frozen=True)
class Issue:
    """One finding about a dataset's files."""

    kind: str  # a short heading that groups findings, such as "Unreadable"
    files: tuple[str, ...]
    cause: str

    def __str__(self) -> str:
        return f"{listed(self.files, 6)}: {self.cause}" if self.files else self.cause


@dataclass
class Report:
    issues: list[Issue] = field(default_factory=list)
    clutter: list[Issue] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def refusal(self, cause: str) -> DatasetError:
        return DatasetError(with_findings(cause, self.issues))


def with_findings(cause: str, issues: Sequence[Issue]) -> str:
    """A message that also quotes the first findings, as they are often the real cause."""
    first = sorted(issues, key=lambda issue: (issue.kind not in SERIOUS, issue.files))[:3]
    more = [f"({len(issues) - 3:,} more findings.)"] if len(issues) > 3 else []
    return " ".join([cause, *map(str, first), *more])


def by_kind(issues: Iterable[Issue]) -> dict[str, list[Issue]]:
    kinds: dict[str, list[Issue]] = {}
    for issue in issues:
        kinds.setdefault(issue.kind, []).append(issue)
    return kinds


def listed(items: Sequence[str], most: int = 3) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")
