"""The science of FaceCR: datasets, methods, experiments and reports. No user interface lives here."""

from importlib import import_module
from typing import Any

__version__ = "3.0.0"

# Loaded on first use: scikit-learn alone takes a second to import, which reading a dataset should not cost.
_PUBLIC = {
    "DatasetError": "data",
    "METHODS": "methods",
    "Result": "formats.result",
    "Spec": "evaluation.spec",
    "Study": "formats.study",
    "SpecError": "errors",
    "bilateral_filter": "steps.filters.bilateral",
    "load_dataset": "data",
    "load_spec": "evaluation.local",
    "make_method": "recognizer",
    "run": "evaluation.local",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_PUBLIC[name]}"), name)
