"""Errors whose message is written for the user. Screens and commands show these as they are."""

from collections.abc import Iterable
from difflib import get_close_matches
from math import inf
from numbers import Real


class FaceCRError(ValueError):
    """Something that the user can mend."""


class DatasetError(FaceCRError):
    """The files are not a usable face set."""


class SpecError(FaceCRError):
    """An experiment is malformed or does not suit its dataset."""


class UndefinedError(FaceCRError):
    """A method has no meaningful answer in this setting. Other methods may."""


class DisqualifiedError(UndefinedError):
    """A method failed a control, so its answers do not count."""


class MissingError(UndefinedError):
    """A model or a file of embeddings is not at hand. Where it is, the method runs."""


class SplitsNeededError(FaceCRError):
    """A result ran on published splits that are not at hand."""


class WriteError(FaceCRError):
    """A file cannot be written."""


class LinkError(FaceCRError):
    """A link or result file cannot be opened."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Word a message about a misspelt name, with the nearest known one."""
    known = list(known)
    name = f"{name!s:.80}"
    typed = name.lower()
    close = [each for each in known if each.startswith(typed)] or get_close_matches(typed, known, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return f"Unknown {kind} '{name}'.{hint} Choose from: {', '.join(known) or 'nothing'}."


def require_positive(**values: object) -> None:
    for name, value in values.items():
        if not isinstance(value, Real) or not 0 < float(value) < inf:
            raise FaceCRError(f"{name} must be a positive number, but is {value!r}.")
