"""The panels of the Paper check screen. Each gets the record, and the presets in it that ran live."""

from functools import partial

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from facecr_app.charts.model import GREY, Axis, Chart, Look, Series
from facecr_app.ui import controls, datasets, running, show
from facecr_app.ui.datasets import Faces
from facecr_app.ui.resources import needs_of, on_worker, server
from facecr_app.ui.results import headline
from facecr_core.known_sets import SET_TITLES
from facecr_core.papers import check, grading, testing_kernel
from facecr_core.papers.findings import findings
from facecr_core.papers.presets import OURS, PRESETS
from facecr_core.papers.printed import LATER_TABLES, READINGS, TABLES, PrintedTable
from facecr_core.papers.record import COST_PRESET, Record, literal_figures, presets_for, recorded
from facecr_core.papers.whole_sets import what_is_missing, whole_set
from facecr_core.reporting.catalogue import COLOURS
from facecr_core.reporting.protocol import protocol_of
from facecr_core.reporting.table import Table
from facecr_core.titles import method_title

SHOWN_IMAGES = 30


def measurements(faces: Faces, top: DeltaGenerator, with_ours: bool) -> tuple[Record, set[str]]:
    """The recorded run, with live results in its place if the loaded dataset is one of the papers' whole sets."""
    record, face_set = recorded(), whole_set(faces.dataset)
    live: set[str] = set()
    if missing := what_is_missing(faces.dataset):
        show.notice(f"{missing} So nothing runs live, and every figure here is recorded.", "warning")
    if not face_set or not st.toggle(
        f"Run live on the loaded {SET_TITLES[face_set]}", True, key="live", **controls.KEEP
    ):
        return record, live
    with top.container():
        summary(record, "recorded")
    printed = {COST_PRESET, *(column.preset for table in TABLES for column in table.columns)}
    for name in (name for name in presets_for(TABLES, [face_set]) if name in printed):
        with (title := st.empty()):
            show.quiet(PRESETS[name].title)
        spec = PRESETS[name].spec if with_ours else PRESETS[name].published
        experiment = faces.experiment(**spec.model_dump())
        result = running.run(experiment, name, preview=False)
        if not result.complete:
            break
        literal = on_worker(partial(literal_figures, name, experiment, server().store), needs=needs_of(experiment))
        record = record.with_preset(name, result, literal)
        live.add(name)
        title.empty()
    return record, live


def summary(record: Record, key: str = "") -> None:
    left, right = st.columns([5, 4], gap="large")
    with left:
        for paper, finding in findings(record).items():
            with st.container(gap="xsmall"):
                show.label(paper)
                show.notice(finding)
    with right:
        show.chart(_printed_against_measured(record), key)


def _printed_against_measured(record: Record) -> Chart:
    def points(name: str, colour: str, style: int, cells: list[grading.Checked]) -> Series:
        pairs = [(cell.printed, cell.row.score[0]) for cell in cells if cell.row.score and cell.printed <= 100]
        return Series(Look(name, colour, style), "points", [x for x, _ in pairs], [y for _, y in pairs])

    usual = grading.own_figures(record.results, "kcrc")
    literal = [record.literal_at(cell.column, testing_kernel.GAMMAS[0]).in_order for cell in usual]
    series = [
        Series(Look(style=2), "rule", [20, 100], [20, 100]),
        points("Baselines", GREY, 0, grading.baselines(record.results)),
        points("BF, smoothing", COLOURS["bf_crc"], 1, grading.own_figures(record.results, "bf_crc")),
        points("BF, detail", COLOURS["bf_detail_crc"], 2, grading.own_figures(record.results, "bf_detail_crc")),
        points("KCRC, K(Y, X)", COLOURS["kcrc"], 3, usual),
        Series(Look("KCRC, K(Y, Y)", COLOURS["src"], 4), "points", [cell.printed for cell in usual], literal),
    ]
    return Chart("Printed against measured", Axis("Printed (%)"), Axis("Measured (%)"), series, height=440)


def _table(table: PrintedTable, record: Record, live: set[str]) -> None:
    ran = all(column.preset in live for column in table.columns)
    st.subheader(f"{table.title} {':green-badge[live]' if ran else ':gray-badge[recorded]'}", anchor=False)
    show.table(check.cell_table(table, record.results))
    if ran and any(reading.preset for reading in table.readings):
        other = f', and those under "{table.other_split.title}",' if table.other_split else ""
        show.quiet(f"The figures of filtering before resizing{other} are recorded.")
    if (bounds := check.bound_table(table, record.results, record.bounds)).rows:
        with st.expander("Could other parameters take the usual reading to the printed figures?"):
            show.quiet(
                "The best figure over a wide grid of what the paper leaves out. It is an upper bound, chosen on the "
                "test images, and so more than the method could claim. Recorded."
            )
            show.table(bounds)


def tables(record: Record, live: set[str]) -> None:
    show.quiet(grading.RULE)
    for table in TABLES:
        _table(table, record, live)


def kernel(record: Record, live: set[str]) -> None:
    st.markdown(
        "Step 2 of Zhang & Dong's algorithm maps the training images X and the test images Y to kernel space "
        "“respectively”. The usual testing matrix is K(Y, X). Read literally it is K(Y, Y), which never compares a "
        "test image with a training image. It looks like K(X, X) whatever the test images show, so the *i*-th test "
        "image gets the name of the *i*-th training image. That is right when both are sorted by person."
    )
    with st.container(border=True):
        _try_on_orl()
    show.table(check.literal_table(record))
    show.quiet(
        "This is one reading of the text. We do not know what the authors ran. The paper gives "
        "no γ, and these two were picked by looking at test figures. The reading needs as many test images as training "
        "images, which each of the paper's protocols has (for disguises, one session at a time). It is not offered "
        "as a method.",
        f"The figures on AR are {'live' if 'ar_block' in live else 'recorded'}.",
    )


def _try_on_orl() -> None:
    show.label("Try it live on ORL: each person's first five images train, and the last five test")
    first, second, third = st.columns([2, 1, 1])
    gamma = first.select_slider("γ", [0.1, 0.3, 1.0, 3.0, 10.0, 30.0], 10.0, key="literal-gamma", **controls.KEEP)
    level = second.slider("Block over the test faces", 0, 100, 0, 10, "%d%%", key="literal-level", **controls.KEEP)
    dims = third.select_slider("Dimensions", [20, 54, 120, 200], 200, key="literal-dims", **controls.KEEP)
    experiment = datasets.faces_of(datasets.BUNDLED).experiment(
        methods=[{"name": "kcrc", "dims": dims}],
        split={"kind": "first"},
        corruption={"kind": "block", "level": level / 100},
    )
    scores = on_worker(partial(testing_kernel.literal_scores, experiment, 0, gamma, server().store, dims))
    usual = running.run(experiment, "usual", preview=False).rows
    matrices = on_worker(partial(testing_kernel.kernels, experiment, gamma, SHOWN_IMAGES))
    captions = {
        "train": "K(X, X): training against training",
        "usual": "K(Y, X): the usual reading",
        "literal": "K(Y, Y): the literal reading",
        "noise": "K(Y, Y) when the test images are noise",
    }
    show.faces(
        ((255 * np.kron(matrices[key] ** (1 / 3), np.ones((6, 6))), caption) for key, caption in captions.items()), 170
    )
    show.quiet(f"The first {SHOWN_IMAGES} images of each side; brighter is more alike.")
    figures = [f"{row.score[0]:.1f}" for row in usual if row.score] or [""]
    header = ["Accuracy (%)", "KCRC with its defaults", "Literal", "Literal, shuffled", "Literal, on noise"]
    show.table(Table(header, [["ORL", *figures, *(f"{score:.1f}" for score in scores)]]))


def later(record: Record, live: set[str]) -> None:
    show.quiet("From Yang et al. (2013) and Yin & Wu (2020). The Recognition and Occlusion screens run these live.")
    for table in LATER_TABLES:
        _table(table, record, live)


def claims(record: Record, live: set[str]) -> None:
    st.subheader("Both methods are said to beat CRC_RLS clearly", anchor=False)
    show.table(check.margin_table(record.results))
    show.quiet(check.MARGIN_RULE)
    st.subheader("KCRC is said to cost less than earlier methods", anchor=False)
    show.text(check.cost_claim(record.results))


def ours(record: Record, live: set[str]) -> None:
    show.text(
        f"{method_title(OURS)} is FaceCR's own method and is in neither paper. It runs here on the same splits and "
        "damage. Its defaults were developed on ORL and on half the people of AR and Yale B, from a recipe that had "
        "seen AR's test images, so these figures may be optimistic."
    )
    show.table(check.our_table(record.results))


def readings(record: Record, live: set[str]) -> None:
    st.markdown("Where the papers are silent or ambiguous, we read them as follows. Other readings may do better.")
    st.markdown("\n".join(f"- {reading}" for reading in READINGS))


def share(record: Record, live: set[str]) -> None:
    name = st.selectbox("Experiment", record.results, format_func=lambda name: PRESETS[name].title)
    result = record.results[name]
    show.text(protocol_of(result))
    headline(result)


def foot() -> None:
    record = recorded()
    prints = {SET_TITLES[PRESETS[name].face_set]: result.fingerprint[:12] for name, result in record.results.items()}
    st.divider()
    show.quiet(
        "AR and Yale B may not be redistributed. Load either whole set on the Dataset screen and its tables run live.",
        f"Recorded figures come from FaceCR {record.made_with}: {record.command}",
        f"Fingerprints: {', '.join(f'{name} {code}' for name, code in prints.items())}.",
    )
