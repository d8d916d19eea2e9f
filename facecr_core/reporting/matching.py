"""Which methods of several results are the same method."""

from collections import Counter

from facecr_core.formats.methods import MethodSpec, distinct_titles
from facecr_core.formats.result import Result

SWEPT = "swept"  # in place of the value of a parameter that a sweep moves, which never ran


def with_shared_titles(results: list[Result]) -> list[Result]:
    """Copies in which two methods have the same title exactly if they are the same method.

    Results that have such titles already keep them, so a part of a study is titled as the whole is.
    """
    if len(results) == 1 or all(result.spec.has_study_titles for result in results):
        return results
    known: dict[tuple[str, int], MethodSpec] = {}
    keys = []
    for result in results:
        seen, own = Counter[str](), []  # one result may have the same method twice
        for method in (each.at(dict.fromkeys(result.spec.sweep, SWEPT)) for each in result.spec.methods):
            seen[identity := _identity(method)] += 1
            own.append((identity, seen[identity]))
            known.setdefault(own[-1], method)
        keys.append(own)
    titles = dict(zip(known, distinct_titles(list(known.values()), ()), strict=True))
    return [
        result.model_copy(update={"spec": result.spec.with_titles([titles[key] for key in own])})
        for result, own in zip(results, keys, strict=True)
    ]


def _identity(method: MethodSpec) -> str:
    """Its steps and parameters. An outside method's code is not in a result, so its name has to stand for that."""
    steps = method.name if method.external else [(step.step, step.revision) for step in method.steps or ()]
    return repr((steps, sorted(method.values.items()), method.size, method.embeddings))
