"""Every table of a result or a study, captioned to stand alone in a paper."""

from facecr_core.formats.result import Result
from facecr_core.formats.study import Stored, Study, results_of
from facecr_core.reporting import studies, tables
from facecr_core.reporting.matching import with_shared_titles
from facecr_core.reporting.phrases import dataset_title
from facecr_core.reporting.table import Table
from facecr_core.reporting.values import values_table
from facecr_core.reporting.wording import MARKS, advice, caveats, headline, provenance, remarks, stop_warning


def headline_of(stored: Stored, warns: bool = True) -> str:
    return studies.study_headline(stored.results, warns) if isinstance(stored, Study) else headline(stored, None, warns)


def all_tables(stored: Stored) -> list[Table]:
    return [*main_tables(stored), *appendix_tables(stored)]


def main_tables(stored: Stored) -> list[Table]:
    """The scores, with all that must be known beside them, and the ranks across datasets."""
    if not isinstance(stored, Study):
        table = tables.grid_table(stored) if stored.spec.sweep else tables.ranking_table(stored)
        return [_about(dataset_title(stored), table, [*caveats(stored), *remarks(stored), *tables.notes(stored)])]
    results = with_shared_titles(stored.results)
    found = [
        _about(name, tables.grid_table(result), [*caveats(result), *provenance(result)])
        for result, name in zip(results, studies.experiment_names(results), strict=True)
        if len(result.spec.sweep) > 1  # as columns of one table, its settings would make a long, thin strip
    ]
    if rest := [result for result in results if len(result.spec.sweep) <= 1]:
        said = [*studies.study_caveats(rest), *studies.about_each(rest, provenance)]
        found.insert(0, _captioned(studies.study_table(rest), said))
    if together := studies.across(results):
        found.append(_captioned(studies.rank_table(together), [*studies.study_notes(results), *_doubts(results)]))
    return found


def appendix_tables(stored: Stored) -> list[Table]:
    """First the values that were used, if there are any to tell."""
    results = with_shared_titles(results_of(stored))
    found = [values_table(results)]
    if together := studies.across(results):
        found.append(studies.pair_table(together))
    found = [_captioned(table, _doubts(results)) for table in found]
    for result, name in zip(results, studies.experiment_names(results), strict=True):
        if isinstance(stored, Study):
            said = [*_doubts([result]), *remarks(result), *tables.notes(result)]
            found.append(_about(name, tables.rankings_table(result), said))
        elif result.spec.sweep:
            found.append(_about(name, tables.rankings_table(result), _doubts([result])))
        details = *tables.detail_tables(result), tables.confusion_table(result), *tables.curve_tables(result)
        found += [_about(name, table, _doubts([result])) for table in details]
    return [table for table in found if table.rows]


def advice_on(stored: Stored) -> list[str]:
    return studies.about_each(results_of(stored), advice)


def _doubts(results: list[Result]) -> list[str]:
    """What no table may be copied without: that its figures are unconfirmed or unfinished."""

    def doubts(result: Result) -> list[str]:
        return list(filter(None, [result.mark and MARKS[result.mark][1], stop_warning(result)]))

    return studies.about_each(results, doubts)


def _about(name: str, table: Table, sentences: list[str]) -> Table:
    return _captioned(table._replace(caption=f"On {name}. {table.caption}"), sentences)


def _captioned(table: Table, sentences: list[str]) -> Table:
    return table._replace(caption=" ".join([f"{table.caption}.", *sentences]))
