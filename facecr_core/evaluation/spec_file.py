"""Reading a spec or a study from TOML."""

import tomllib
from typing import Any

from facecr_core.errors import SpecError
from facecr_core.evaluation.spec import Spec
from facecr_core.evaluation.study_spec import StudySpec, is_study, specs_of
from facecr_core.formats.model import validated

WINDOWS_HINT = " In a Windows path use forward slashes, or single quotes: 'C:\\faces'."


def read_toml(data: bytes) -> dict[str, Any]:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SpecError("The spec is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = WINDOWS_HINT if "\\" in text else ""
        raise SpecError(f"The spec is not valid TOML: {error}.{hint}") from None


def spec_from_toml(data: bytes) -> Spec | StudySpec:
    fields = read_toml(data)
    parsed = validated(StudySpec, fields) if is_study(fields) else validated(Spec, fields)
    paths = [path for spec in specs_of(parsed) for path in _paths(spec)]
    for path in paths:
        if any(character < " " for character in path):  # "data\faces" is valid TOML, with a form feed in it
            raise SpecError(f"The path {path!r} has a backslash that TOML reads as a control character.{WINDOWS_HINT}")
    return parsed


def _paths(spec: Spec) -> list[str]:
    outside = [method.estimator or method.predictions or "" for method in spec.methods]
    data = [spec.dataset, spec.table or "", *(spec.embeddings or {}).values()]
    return [*data, spec.corruption.picture, getattr(spec.split, "files", ""), *outside]
