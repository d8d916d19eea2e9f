"""What the command line prints. Everything goes through `Text`, so users' text is never read as markup."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table as Grid
from rich.text import Text

from facecr_core.reporting.protocol import protocol_of
from facecr_core.reporting.values import values_table
from facecr_core.titles import harmless

if TYPE_CHECKING:
    from facecr_core.data import Dataset
    from facecr_core.formats.result import Result
    from facecr_core.formats.study import Stored, Study
    from facecr_core.papers.printed import PrintedTable
    from facecr_core.papers.record import Record
    from facecr_core.reporting.table import Table

MOST_FINDINGS = 5  # of one kind


def _text(text: str, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", harmless(text)), style)


def _console() -> Console:
    console = Console()
    return console if console.is_terminal else Console(width=250)  # a file or pipe has no width to fold rows to


def say(text: str, style: str = "") -> None:
    _console().print(_text(text, style), soft_wrap=True)


def complain(text: str) -> None:
    Console(stderr=True).print(_text(f"Error: {text}", "red"), soft_wrap=True)


@contextmanager
def progress_bar(title: str, transient: bool = False) -> Iterator[Callable[[int, int], None]]:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=transient, disable=transient and not console.is_terminal) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def reading_bar() -> AbstractContextManager[Callable[[int, int], None]]:
    return progress_bar("Reading the faces", transient=True)


def show_table(table: "Table", title: str = "") -> None:
    if not table.rows:
        return
    grid = Grid(box=box.SIMPLE_HEAD, pad_edge=False)
    for index, heading in enumerate(table.flat_header()):
        grid.add_column(_text(heading), justify="right" if table.is_numeric(index) else "left", overflow="fold")
    for r, row in enumerate(table.rows):
        grid.add_row(*(_text(cell, "bold" if (r, c) in table.best else "") for c, cell in enumerate(row)))
    if title:
        say(title, "bold")
    _console().print(grid)


def show_dataset(dataset: "Dataset", in_full: bool = False) -> None:
    from facecr_core.data.report import by_kind

    say(f"{dataset.name}: {dataset.summary}", "bold")
    say(f"Fingerprint: {dataset.fingerprint}")
    for line in (*dataset.notes, *(f"Attribute {name}: {dataset.tally(name)}" for name in dataset.attributes)):
        say(line)
    for name, vectors in dataset.embeddings.items():
        say(f"Embeddings {name}: {vectors.shape[1]:,} values an image")
    for title, issues in (("Health report", dataset.issues), ("Left out, as not samples", dataset.clutter)):
        say("")
        say(f"{title}: {len(issues) or 'nothing'}", "bold")
        for kind, found in by_kind(issues).items():
            shown = found if in_full or len(found) <= MOST_FINDINGS else found[: MOST_FINDINGS - 2]
            lines = [f"  {kind}: {len(found):,}", *(f"    {issue}" for issue in shown)]
            if len(shown) < len(found):
                lines.append(f"    and {len(found) - len(shown):,} more; --all lists them")
            _console().print(Text("\n").join(map(_text, lines)), soft_wrap=True)


def show_result(result: "Result") -> None:
    from facecr_core.reporting import tables, wording

    say(protocol_of(result))
    for table in (tables.display_table(result), *tables.detail_tables(result)):
        show_table(table)
    show_table(values_table([result]), "Values used")
    say(wording.headline(result), "bold")
    for line in (*wording.warnings(result), *wording.cautions(result), *tables.notes(result)):
        say(line, "dim")


def show_study(study: "Study") -> None:
    from facecr_core.reporting import studies, wording

    table = studies.study_table(study.results)
    show_table(table, study.title)
    say(f"{table.caption}.", "dim")
    show_table(values_table(study.results), "Values used")
    if found := studies.across(study.results):
        show_table(studies.rank_table(found))
    say(studies.study_headline(study.results), "bold")
    results = study.results
    for line in (
        *studies.study_notes(results),
        *studies.study_caveats(results),
        *studies.about_each(results, wording.cautions),
    ):
        say(line, "dim")


def show_stored(stored: "Stored") -> None:
    from facecr_core.formats.study import Study

    if isinstance(stored, Study):
        show_study(stored)
    else:
        show_result(stored)


def show_paper_check(record: "Record", tables: "list[PrintedTable]") -> None:
    from facecr_core.papers import check, findings, grading

    for table in tables:
        show_table(check.cell_table(table, record.results), table.title)
        show_table(check.bound_table(table, record.results, record.bounds), "Upper bounds, chosen on the test images")
    show_table(check.literal_table(record), "Zhang & Dong's testing kernel, in both readings")
    show_table(check.margin_table(record.results), "The claimed margins over CRC_RLS")
    show_table(check.our_table(record.results), "FaceCR's own method, which is in neither paper")
    show_table(findings.headline_table(record), "In short")
    for line in filter(None, [check.cost_claim(record.results), grading.RULE, check.MARGIN_RULE]):
        say(line)
