"""How a dataset's files are read."""

import re
from pathlib import PurePath, PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt

from facecr_core.formats.model import Keyed, Model, Name, Text

Role = Literal["file", "person", "split"]  # what a column of a table may be taken for
Box = tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt]  # left, top, right, bottom

MOST_EMBEDDINGS = 8
PLACEHOLDER = re.compile(r"\{(\w*)(?::([1-9]\d?))?\}")
_WORD = re.compile(r"[A-Za-z]{3,}|[^\W\x00-\x7f]+|\d{4,}")


def _checked_pattern(pattern: str) -> str:
    """A pattern travels in links, so it may spell out no word that could be a name."""
    if "person" not in [match[1].lower() for match in PLACEHOLDER.finditer(pattern)]:
        raise ValueError("It must say where the person is, as in '{}_{person}_{pose}'.")
    literal = PLACEHOLDER.sub(" ", pattern)
    if "{" in literal or "}" in literal:
        raise ValueError("Write each field as {name}, {name:width} or {}.")
    if word := _WORD.search(literal):
        raise ValueError(f"Write {{}} in place of '{word[0]}', and leave out the extension: links carry the pattern.")
    return pattern


def _by_name(paths: Any) -> Any:
    """Files that are given no name go by their own."""
    paths = [paths] if isinstance(paths, str | PurePath) else paths
    if isinstance(paths, list | tuple):
        named = {PureWindowsPath(str(path)).stem: path for path in paths}  # this kind takes either slash
        if len(named) < len(paths):
            raise ValueError('Two files have the same name. Name each, as in { dlib = "a/x.npz", other = "b/x.npz" }.')
        paths = named
    return {name: str(path) for name, path in paths.items()} if isinstance(paths, dict) else paths


class ReadingOptions(Model):
    """The options of `load_dataset`, under the same names."""

    labels: Text | None = None
    pattern: Annotated[str, Field(max_length=300), AfterValidator(_checked_pattern)] | None = None
    table: Text | None = None  # a path, so no result or link holds it
    columns: Keyed[Role, Text] | None = None  # headings; "" for no column
    encoding: Annotated[str, Field(pattern=r"^[\w -]{1,30}$")] | None = None
    embeddings: Annotated[Keyed[Name, Text], BeforeValidator(_by_name), Field(max_length=MOST_EMBEDDINGS)] | None = None
    align: Annotated[bool | None, AfterValidator(lambda align: align or None)] = None
    vectors: bool | None = None
    image_size: tuple[int, int] | None = None
    transpose: bool = False
    rotate: Literal[0, 90, 180, 270] | None = None  # clockwise
    mirror: bool | None = None
    crop: Box | None = None

    @property
    def reading(self) -> dict[str, Any]:
        """Those that are set, as arguments."""
        fields = ReadingOptions.model_fields
        return {name: getattr(self, name) for name, field in fields.items() if getattr(self, name) != field.default}
