"""Naming one parameter in a list of steps.

A step is a dict, {"step": "kpca", "gamma": 0.1}. The address of that parameter is "kpca.gamma"; in a second KPCA of
the same list it would be "kpca2.gamma".
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Entry = dict[str, Any]

CV = "cv"  # as a parameter's value: choose it by cross-validation inside the training set
SHARED = ("dims", "lam")  # these mean the same in every step that has them, so one axis may move them all


def settings_of(entry: Entry) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key not in ("step", "revision")}


def step_names(entries: Sequence[Entry]) -> list[str]:
    """The first part of each step's addresses."""
    seen: Counter[str] = Counter()
    names = []
    for entry in entries:
        seen[entry["step"]] += 1
        count = seen[entry["step"]]
        names.append(entry["step"] if count == 1 else f"{entry['step']}{count}")
    return names


def by_address(entries: Sequence[Entry]) -> dict[str, Any]:
    return {
        f"{name}.{key}": value
        for name, entry in zip(step_names(entries), entries, strict=True)
        for key, value in settings_of(entry).items()
    }


def with_values(entries: Sequence[Entry], values: Mapping[str, Any]) -> list[Entry]:
    """The same steps, with other values at some addresses."""
    return [
        {key: values.get(f"{name}.{key}", value) for key, value in entry.items()}
        for name, entry in zip(step_names(entries), entries, strict=True)
    ]


def step_of(address: str) -> str:
    return address.rpartition(".")[0]


def parameter_of(address: str) -> str:
    return address.rpartition(".")[2]


def named_by(name: str, addresses: Iterable[str]) -> list[str]:
    """The addresses that a name stands for. It is an address, or a parameter without its step."""
    return [address for address in addresses if name in (address, parameter_of(address))]


def short_names(addresses: Iterable[str]) -> dict[str, str]:
    """Each address without its step, where no other step has a parameter of that name."""
    addresses = list(addresses)
    counts = Counter(map(parameter_of, addresses))
    return {address: parameter_of(address) if counts[parameter_of(address)] == 1 else address for address in addresses}


def dotted(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads `kpca.gamma = 1` as a table inside a table. This makes it one key again."""
    flat = {}
    for key, value in table.items():
        if isinstance(value, Mapping) and value:
            flat.update({f"{key}.{inner}": each for inner, each in dotted(value).items()})
        else:
            flat[key] = value
    return flat
