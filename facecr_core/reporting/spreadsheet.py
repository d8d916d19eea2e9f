"""All the figures of a result or a study as one CSV table: a line for each dataset, setting and method."""

from facecr_core.csv_text import to_csv
from facecr_core.formats.protocol import PERSON
from facecr_core.formats.result import CURVE_POINTS, Result, Row
from facecr_core.formats.spec import Point
from facecr_core.formats.study import Stored, Study, results_of
from facecr_core.reporting.matching import with_shared_titles
from facecr_core.reporting.phrases import dataset_title
from facecr_core.reporting.studies import Across, across, setting, study_headline
from facecr_core.reporting.table import Table
from facecr_core.reporting.tables import commonest_share, plain_accuracy
from facecr_core.reporting.wording import caveats, ranking, remarks
from facecr_core.titles import show_value

Line = dict[str, object]
_CURVE_COLUMNS = {
    "cmc": "cmc_rank_{:g}",
    "roc": "roc_at_{:g}",
    "eer": "equal_error_rate",
    "open_set": "open_set_at_{:g}",
}


def results_csv(stored: Stored) -> str:
    """Cautions stand in every line, so that they stay with whichever lines are copied."""
    results, study = with_shared_titles(results_of(stored)), isinstance(stored, Study)
    together, lines = across(results), []
    overall = [study_headline(results)] if study else []
    for result in results:
        caution = " ".join([*caveats(result), *remarks(result), *overall])
        for index, point in enumerate(result.spec.points):
            where: Line = {"dataset": dataset_title(result), "setting": setting(result, index)} if study else {}
            for row, title, p in ranking(result, index):
                line = (
                    where
                    | {"method": title}
                    | dict(zip(point, point_cells(point), strict=True))
                    | _figures(result, row, p)
                )
                lines.append(line | _details(result, row) | _across(together, title) | {"caution": caution})
    header = [*dict.fromkeys(key for line in lines for key in line if key != "caution"), "caution"]
    return to_csv(header, ([line.get(key) for key in header] for line in lines))


def table_csv(table: Table) -> str:
    return to_csv(table.flat_header(), table.rows)


def point_cells(point: Point) -> list[object]:
    return [
        show_value(value) if isinstance(value, tuple) else float(f"{value:.12g}") if isinstance(value, float) else value
        for value in point.values()
    ]


def _figures(result: Result, row: Row, p: float | None) -> Line:
    score = "accuracy" if result.spec.target == PERSON else "balanced_accuracy"
    return dict(zip((score, "low", "high"), row.score or (None,) * 3, strict=True)) | {
        "holm_p_against_leader": p and float(f"{p:.2g}"),
        "fit_s": row.fit_seconds,
        "ms_per_image": row.ms_per_image,
        "note": row.note,
        "sd": row.sd,
    }


def _details(result: Result, row: Row) -> Line:
    line: Line = {
        f"used_{address}": " ".join(map(show_value, values)) for address, values in (row.used or {}).items() if values
    }
    if result.spec.split.withhold:
        line["strangers_accepted"] = 100 * result.spec.split.accepted_share
    if row.groups:
        values = [value for value, *_ in result.sizes.groups]
        line |= {
            "plain_accuracy": round(plain_accuracy(result, row), 2),
            "always_commonest": round(commonest_share(result), 2),
        }
        for value, group, counts in zip(values, row.groups, row.confusion, strict=True):
            line |= dict(zip((f"accuracy_{value}", f"low_{value}", f"high_{value}"), group, strict=True))
            line |= {f"true_{value}_called_{said}": count for said, count in zip(values, counts, strict=True)}
    for name, curve in row.curves.items():
        line |= {
            _CURVE_COLUMNS[name].format(place): value for place, value in zip(CURVE_POINTS[name], curve, strict=True)
        }
    return line | {f"repeat_{number}": score for number, score in enumerate(row.by_repeat, 1)}


def _across(found: Across | None, title: str) -> Line:
    if not found or title not in found.methods:
        return {}
    own, comparison = found.methods.index(title), found.comparison
    line: Line = {
        "mean_rank": round(comparison.mean_ranks[own], 2),
        "wins": int(comparison.wins[own].sum()),
        "losses": int(comparison.wins[:, own].sum()),
        "friedman_p": comparison.friedman and float(f"{comparison.friedman[1]:.2g}"),
    }
    for other, name in enumerate(found.methods):
        p = comparison.p_values.get((min(own, other), max(own, other)))
        line |= {
            f"wins_over_{name}": p and int(comparison.wins[own, other]),
            f"p_across_datasets_against_{name}": p and float(f"{p:.2g}"),
        }
    return line
