"""Which methods of several results are the same method."""

from typing import Any

from facecr_core.formats.methods import MethodSpec, distinct_titles
from facecr_core.formats.result import Result


class _Method:
    """One method of a study. It is known by its steps and parameters, never by its title.

    A parameter that a sweep moves belongs to the setting and not to the method, so it matches any value.
    """

    def __init__(self, spec: MethodSpec, axes: list[str]) -> None:
        swept = {address for axis in axes for address in spec.moved_by(axis)}
        # An outside method's code is not in a result, so its name has to stand for it.
        steps = spec.name if spec.external else [(step.step, step.revision) for step in spec.steps or ()]
        self.spec, self.form = spec, (steps, spec.size, spec.embeddings, spec.values.keys())
        self.fixed: dict[str, Any] = {key: value for key, value in spec.values.items() if key not in swept}

    def matches(self, other: "_Method") -> bool:
        return self.form == other.form and all(other.fixed.get(key, own) == own for key, own in self.fixed.items())

    def join(self, other: "_Method") -> None:
        if len(other.fixed) > len(self.fixed):  # its title is to show the values that really ran
            self.spec = other.spec
        self.fixed |= other.fixed


def with_shared_titles(results: list[Result]) -> list[Result]:
    """Copies in which two methods have the same title exactly if they are the same method.

    Results that have such titles already keep them, so a part of a study is titled as the whole is.
    """
    if len(results) == 1 or all(result.spec.has_study_titles for result in results):
        return results
    known: list[_Method] = []
    places = []
    for result in results:
        own: list[int] = []
        for method in (_Method(spec, list(result.spec.sweep)) for spec in result.spec.methods):
            same = [place for place, other in enumerate(known) if other.matches(method) and place not in own]
            if same:
                own.append(min(same, key=lambda place: known[place].spec.label != method.spec.label))
                known[own[-1]].join(method)
            else:
                own.append(len(known))
                known.append(method)
        places.append(own)
    always_swept = [axis for axis in results[0].spec.sweep if all(axis in result.spec.sweep for result in results)]
    titles = distinct_titles([method.spec for method in known], always_swept)
    return [
        result.model_copy(update={"spec": result.spec.with_titles([titles[place] for place in own])})
        for result, own in zip(results, places, strict=True)
    ]
