"""The well-known face sets, as distributed, so that a result can name its data without having it."""

import re
from typing import Literal

FaceSet = Literal["ar", "yaleb"]
SET_TITLES: dict[FaceSet, str] = {"ar": "AR", "yaleb": "Extended Yale B"}
FINGERPRINTS: dict[str, FaceSet] = {
    "e168ce7091529e365bc373439d1f32ffb4f3387e1c6324b314acfd6a7e9192f9": "ar",
    "b99853ffe058f4711d5682b10af2d421ae96c3b753c9eb95bc1f42a648a70a5c": "yaleb",
}
# Copies and parts that are passed around.
OTHER_FINGERPRINTS = {
    "2dd0d0891590a45703184b5450a293009ce6c4f3ddf3d36226a763d9e9c43a18": "ORL",  # ORL_32x32.mat
    "0acb68fb13ecddc8bd7cda2cdd14d3972bff5bf95683d7f6310488869cc88799": "Yale",  # Yale_32x32.mat
    "b344ee6ce405fc4c6e27ac3435e4db3cf719750c9cba5806a9a7314511656947": "Extended Yale B",  # YaleB_32x32.mat
    "b7932f4faa2f5a137c1243a17502fc4fe14533d7186567ac20e8c3e77bf0d690": "FERET",  # FERET_32x32.mat
    "c17425da34a72f5a06998f31716e7004b9a9a744f85484d59ff84c2d8ce30be5": "AR",  # AR_DAT.mat
    "9d078179bf471d6455badfa3d5bda7b9ea698b7b6435cff43da60f7b3048425a": "LFW",  # those with ten photos
    "994e30d5a22573072e23ee751d4a3bd95ce0cd526eec9d2aa3999b83d07cd3c6": "LFW",  # the same, aligned
}
# How people write each set's name. Extended Yale B is often just "Yale", but Yale is never "Yale B".
_SPELLINGS = {
    "ORL": "orl|at&t|olivetti",
    "AR": "ar",
    "Extended Yale B": r"(ext(ended)?)?[\W_]*yale[\W_]*b|cropped[\W_]*yale",
    "Yale": r"yale(?![\W_]*b(?![a-z]))",
    "FERET": "feret",
    "LFW": "lfw",
}


def passes_for_another(name: str, known: str) -> bool:
    """Whether a name that was given to the set `known` is that of another known set, and not its own."""
    named = {title for title, words in _SPELLINGS.items() if re.search(f"(?<![a-z])({words})(?![a-z])", name.lower())}
    return bool(named) and not named & ({known, "Yale"} if known == "Extended Yale B" else {known})
