"""The well-known face sets, as distributed, so that a result can name its data without having it."""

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
