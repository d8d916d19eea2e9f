"""The parts of a spec that say which images train and test, and what is done to the test images."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from facecr_core.errors import SpecError, unknown
from facecr_core.formats.model import Keyed, Model, Name, Several, Text
from facecr_core.formats.reading import ReadingOptions

PERSON = "person"
PICTURES = ("temple", "flower")


def _as_texts(values: Any) -> Any:
    return [str(value) for value in values] if isinstance(values, list | tuple | range) else [str(values)]


Filter = Keyed[Name, Annotated[Several[Name], BeforeValidator(_as_texts), Field(min_length=1)]]


class _Table(Model):
    keys_of_the_top = (
        "dataset",
        *ReadingOptions.model_fields,
        "target",
        "size",
        "methods",
        "curves",
        "repeats",
        "seed",
    )


class _Split(_Table):
    kind: str
    only: Filter = {}  # use only the images with these attribute values
    withhold: Annotated[float, Field(ge=0, le=0.9)] = 0  # open set: the share of people left out of training
    # Open set: the share of the strangers' images that may be accepted when a method is scored. None accepts them all.
    strangers_accepted: Annotated[float, Field(gt=0, le=1)] | None = None
    within_training: bool = False  # score by cross-validation inside the training set; the test set stays unseen

    @property
    def is_random(self) -> bool:
        """Whether one repeat's images differ from another's."""
        return self.kind not in ("first", "metadata") or self.within_training or self.withhold > 0

    @property
    def accepted_share(self) -> float:
        """`strangers_accepted` as a number."""
        return self.strangers_accepted or 1

    @property
    def rejects_strangers(self) -> bool:
        return self.accepted_share < 1


class PerPerson(_Split):
    kind: Literal["random", "first"] = "random"
    train_per_person: Annotated[int, Field(ge=1, le=100_000)] = 5
    separate_copies: bool = False  # let copies of one photo fall on both sides


class ByMetadata(_Split):
    kind: Literal["metadata"] = "metadata"
    train: Annotated[Filter, Field(min_length=1)] = {"split": ("train",)}
    test: Annotated[Filter, Field(min_length=1)] = {"split": ("test",)}
    separate_copies: bool = False  # keep the test images that are copies of training images


class SameValues(_Split):
    """Some values of an attribute are drawn at random, and train for everybody."""

    kind: Literal["shared"] = "shared"
    attribute: Name
    train_values: Annotated[int, Field(ge=1, le=100_000)]
    separate_copies: bool = False  # as for `ByMetadata`


class Given(_Split):
    """Published splits, one file for each repeat."""

    kind: Literal["given"] = "given"
    files: Text  # a folder or a zip
    every_file: bool = False  # else as many as the spec has repeats
    separate_copies: bool = False  # as for `ByMetadata`


class Folds(_Split):
    kind: Literal["kfold", "disjoint"] = "kfold"  # "disjoint" keeps each person in one fold
    folds: Annotated[int, Field(ge=2, le=50)] = 5


ByImages = ByMetadata | SameValues | Given  # these do not keep copies together, so copies leave their test sets
AnySplit = PerPerson | ByMetadata | SameValues | Given | Folds


def _default_kind(split: Any) -> Any:
    if not isinstance(split, dict):
        return split
    kinds = ("random", "first", "metadata", "shared", "given", "kfold", "disjoint")
    if (kind := split.get("kind", "random")) not in kinds:
        raise SpecError(unknown("kind of split", kind, kinds))
    return {**split, "kind": kind}


Split = Annotated[AnySplit, Field(discriminator="kind"), BeforeValidator(_default_kind)]


class Corruption(_Table):
    kind: Literal["none", "pixels", "block", "noise", "eyes", "mouth"] = "none"
    level: Annotated[float, Field(ge=0, le=1)] = 0
    picture: Text = PICTURES[0]  # for a block: a bundled picture, or a path

    @property
    def is_random(self) -> bool:
        return self.kind in ("pixels", "block", "noise")
