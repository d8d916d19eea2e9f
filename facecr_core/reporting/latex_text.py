"""Plain text as LaTeX, and how wide it comes out."""

import unicodedata
from functools import lru_cache

from facecr_core.titles import harmless

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau upsilon phi"
)
_TEX = {
    **{character: rf"\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\ these would be read as its options
    **{chr(ord("α") + index): f"$\\{name}$" for index, name in enumerate(_GREEK.split()) if name != "-"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "–": "--",
    "±": r"$\pm$",
    "†": r"$\dagger$",
    "²": r"\texttwosuperior{}",
    "χ": r"$\chi$",
    "≤": r"$\leq$",
    "\u00a0": "~",
    "“": "``",
    "”": "''",
    "×": r"$\times$",
}


def tex(text: str) -> str:
    """pdflatex sets Latin letters itself. Any other character would stop it, so it is given by its code point."""
    return "".join(map(_character, unicodedata.normalize("NFC", harmless(text))))


def _character(character: str) -> str:
    latin = " " <= character <= "~" or ("À" <= character <= "ž" and character not in "ĦħĸĿŀŉŦŧ")
    return _TEX.get(character, character if latin else f"{{[}}U+{ord(character):04X}{{]}}")


def text_width(text: str) -> float:
    """About how many points wide it is in 8-point Computer Modern."""
    return sum(map(_character_width, harmless(text)))


@lru_cache(1000)
def _character_width(character: str) -> float:
    if "U+" in _character(character):
        return 40
    if character in " .,:;'!|()[]ijlft":
        return 2.6
    return 8.3 if character in "MWmw%&@#" else 6.4 if character.isupper() or character in "±×+=<>_" else 4.4
