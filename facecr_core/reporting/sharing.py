"""Result files and links. Both carry a `Result` (spec, fingerprint and figures), or a `Study` of several.

A link's payload is the result without its cells and without any path, as JSON, compressed by zlib, in URL-safe
base64, after the format version and a dot. zlib's checksum catches a link that was cut short or mistyped.
"""

import base64
import json
import re
import zlib
from typing import Any
from urllib.parse import parse_qs, urlsplit

from pydantic_core import from_json

from facecr_core.errors import LinkError, SpecError
from facecr_core.formats.model import VERSION, validated
from facecr_core.formats.privacy import for_link
from facecr_core.formats.result import Result
from facecr_core.formats.study import Stored, Study, results_of, with_results
from facecr_core.formats.version1 import migrate_result

LINK_CHARACTERS = 7000  # common servers and proxies refuse addresses past 8 kB
LINK_JSON_BYTES = 2**20
OBJECT_BYTES, LIST_BYTES = 30, 12  # on average, fewer than any result takes for each
MOST_SPEC_VALUES = 200_000
MOST_SHOWN = 500_000
REVIEW_PAGE = "Review"
PARAMETER = "r"
# From each row, as far as a link needs it.
LEFT_OUT_TO_FIT: list[dict[str, Any]] = [
    {},
    {"by_repeat": []},
    {"by_repeat": [], "fit_seconds": None, "ms_per_image": None},
]


def result_to_json(stored: Stored, cells: bool = True) -> str:
    """A spec has every default written out; the figures leave out only what is empty."""
    results = [_fields(result, cells) for result in results_of(stored)]
    fields = (
        {"version": stored.version, "title": stored.title, "results": results}
        if isinstance(stored, Study)
        else results[0]
    )
    return json.dumps(fields, separators=(",", ":"))


def _fields(result: Result, cells: bool) -> dict[str, Any]:
    fields = result.model_dump(mode="json", exclude_defaults=True, exclude={"spec"} if cells else {"spec", "cells"})
    return {"version": result.version, "spec": result.spec.model_dump(mode="json", exclude_none=True), **fields}


def result_from_json(data: bytes, to_show: bool = False) -> Any:
    """The `Result` or `Study` in a file. One `to_show` on a server has no cells, and at most `MOST_SHOWN` figures."""
    if data.count(b"{") > 2000 + len(data) / OBJECT_BYTES or data.count(b"[") > MOST_SHOWN + len(data) / LIST_BYTES:
        raise LinkError("This result was edited or damaged: it is mostly brackets.")
    try:
        fields = from_json(data.decode("utf-8-sig"))
    except ValueError:
        raise LinkError("This is not a FaceCR result: it is not JSON, or it was cut short.") from None
    if not isinstance(fields, dict) or "version" not in fields or not fields.keys() & {"fingerprint", "results"}:
        raise LinkError("This is not a FaceCR result: it has no format version and fingerprint.")
    _require_version(fields["version"])
    try:
        _require_bounded(fields, to_show)
        if "results" in fields:
            return validated(Study, fields)
        return validated(Result, migrate_result(fields) if fields["version"] == 1 else fields)
    except SpecError as error:
        raise LinkError(f"This result was edited or damaged. {error}") from None


def _require_bounded(fields: dict[str, Any], to_show: bool) -> None:
    """Before validation or migration, which take far more memory than parsing does."""
    parts = fields.get("results", [fields])
    parts = [part for part in parts if isinstance(part, dict)] if isinstance(parts, list) else []
    if _count_values([part.get("spec") for part in parts]) > MOST_SPEC_VALUES:
        raise SpecError(f"Its specs have more than {MOST_SPEC_VALUES:,} values.")
    if to_show:
        for part in parts:
            part.pop("cells", None)
        if _count_values(parts) > MOST_SHOWN:
            raise LinkError(
                f"This result has more than {MOST_SHOWN:,} figures. Read it with: facecr export FILE a.html"
            )


def _count_values(value: Any) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(_count_values(each) if isinstance(each, dict | list) else 1 for each in inner)


def make_link(stored: Stored, address: str) -> str:
    """A link to the app at `address`. Raises `LinkError` if the result is too large for one."""
    results = [result.model_copy(update={"spec": for_link(result.spec)}) for result in results_of(stored)]
    for left_out in LEFT_OUT_TO_FIT:
        lean = [
            each.model_copy(update={"rows": [row.model_copy(update=left_out) for row in each.rows]}) for each in results
        ]
        text = result_to_json(with_results(stored, lean), cells=False).encode()
        payload = base64.urlsafe_b64encode(zlib.compress(text, 9)).decode().rstrip("=")
        # The closing letter keeps chat and mail programs from taking a final "-" or "_" for punctuation.
        link = f"{address.rstrip('/')}/{REVIEW_PAGE}?{PARAMETER}={VERSION}.{payload}z"
        if len(link) <= LINK_CHARACTERS and len(text) <= LINK_JSON_BYTES:
            return link
    raise LinkError(f"This result is too large for a link ({len(link):,} characters). Share its result file instead.")


def read_link(link: str) -> Any:
    """The `Result` or `Study` in a whole link, or in its payload alone."""
    if len(link) > 2 * LINK_CHARACTERS:
        raise LinkError(f"This is longer than any FaceCR link ({LINK_CHARACTERS:,} characters).")
    payload = payload_of(link)
    version, dot, body = payload.partition(".")
    if not dot or not re.fullmatch("[0-9]{1,4}", version):
        raise LinkError("This is not a FaceCR link, or it was cut short.")
    _require_version(int(version))
    damaged = LinkError("This link was cut short or edited. Ask its sender for the whole link, or for the result file.")
    if not re.fullmatch("[A-Za-z0-9_-]+z", body):
        raise damaged
    unpacker = zlib.decompressobj()
    try:
        text = unpacker.decompress(base64.urlsafe_b64decode(body[:-1] + "=="), LINK_JSON_BYTES)
    except (ValueError, zlib.error):
        raise damaged from None
    if not unpacker.eof or unpacker.unused_data:
        raise damaged
    return result_from_json(text, to_show=True)


def payload_of(link: str) -> str:
    """Of a whole link, whatever a mail program has added to it or folded. A payload comes back as it is."""
    link = "".join(link.split()).strip("<>")
    return parse_qs(urlsplit("?" + link.partition("?")[2]).query).get(PARAMETER, [""])[0] if "?" in link else link


def _require_version(version: object) -> None:
    if isinstance(version, int) and version > VERSION:
        raise LinkError(f"This was made by a newer FaceCR (format {version}). Upgrade to open it.")
    if version not in range(1, VERSION + 1):
        raise LinkError("This result was edited or damaged: its format version is unknown.")
