"""The `facecr` command. Each command imports what it needs, so that `--help` answers at once."""

import codecs
import io
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from facecr_core import __version__
from facecr_core.errors import FaceCRError, WriteError
from facecr_core.evaluation.workers import started
from facecr_core.importing import uncollected

if TYPE_CHECKING:
    from facecr_core.evaluation.local import Helpers
    from facecr_core.evaluation.spec import Spec
    from facecr_core.evaluation.study_spec import StudySpec
    from facecr_core.formats.result import Result
    from facecr_core.formats.study import Stored

cli = typer.Typer(
    help=f"FaceCR {__version__}: a workbench for representation-based face recognition.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

NO_MEMORY = "There is not enough memory. Try a smaller image size, fewer training images or fewer jobs."
PLAIN_SIGNS = str.maketrans(
    {"–": "-", "−": "-", "×": "x", "±": "+/-", "…": "...", "σ": "sigma", "λ": "lambda", "γ": "gamma"}
)

SpecPath = Annotated[Path, typer.Argument(help="A TOML spec or study; see examples/.", metavar="SPEC")]
Shared = Annotated[str, typer.Argument(help="A result file or a link.", metavar="RESULT")]
DatasetPath = Annotated[str | None, typer.Option(help="The face set: a folder, archive, .mat or .npz.")]
Labels = Annotated[str | None, typer.Option(help="A reading of the labels.")]
Pattern = Annotated[str | None, typer.Option(help="Where names hold the person, as in {}_{person}_{pose}.")]
TablePath = Annotated[str | None, typer.Option(help="A table of labels or positions that is not among the files.")]
Out = Annotated[Path | None, typer.Option(help="Write the result to this JSON file.", dir_okay=False)]
Jobs = Annotated[int, typer.Option(help="How many processes share the work.", min=1)]


@cli.command()
def app(
    port: Annotated[int, typer.Option(help="The port, on this computer alone.")] = 8501,
    browser: Annotated[bool, typer.Option(help="Open a browser.")] = True,
) -> None:
    """Start the web app."""
    from streamlit.web import cli as streamlit

    here = Path(__file__).parent
    site = here / "site" if (here / "site").is_dir() else here.parent  # installed, or a checkout
    options = [f"--server.port={port}", "--server.address=127.0.0.1", f"--server.headless={not browser}"]
    streamlit.main(["run", str(site / "streamlit_app.py"), *options], prog_name="streamlit")


@cli.command()
def inspect(
    dataset: Annotated[str, typer.Argument(help="'orl', or a folder, archive, .mat, .npz, .npy or .csv.")],
    labels: Labels = None,
    pattern: Pattern = None,
    table: TablePath = None,
    column: Annotated[list[str] | None, typer.Option(help="file, person or split.", metavar="ROLE=HEADING")] = None,
    encoding: Annotated[str | None, typer.Option(help="Of file names that are not UTF-8, such as gbk.")] = None,
    vectors: Annotated[bool | None, typer.Option("--vectors/--images", help="What the samples are.")] = None,
    image_size: Annotated[tuple[int, int] | None, typer.Option(help="Height and width of flattened images.")] = None,
    transpose: Annotated[bool, typer.Option(help="Swap rows and columns.")] = False,
    rotate: Annotated[int | None, typer.Option(help="90, 180 or 270 degrees clockwise.")] = None,
    mirror: Annotated[bool, typer.Option(help="Swap left and right.")] = False,
    crop: Annotated[tuple[int, int, int, int] | None, typer.Option(help="Left, top, right and bottom.")] = None,
    align: Annotated[bool, typer.Option(help="Find, straighten and crop the face in each photo.")] = False,
    positions: Annotated[Path | None, typer.Option(help="With --align: write the eyes to this .csv file.")] = None,
    embeddings: Annotated[list[str] | None, typer.Option(help="A file of vectors, by the images' names.")] = None,
    in_full: Annotated[bool, typer.Option("--all", help="List every finding.")] = False,
) -> None:
    """Summarise a face set and report what is wrong with it."""
    from facecr_app import terminal
    from facecr_core.data import DatasetWarning, load_dataset
    from facecr_core.data.photos.positions import positions_csv
    from facecr_core.files import write_atomically

    _require_writable(positions, ".csv")
    if positions and not align:
        raise FaceCRError("--positions writes where --align found the faces, so give that too.")
    if positions and positions.exists():
        raise FaceCRError(f"'{positions}' exists, and may hold corrections. Choose another name.")
    columns = {role: heading for role, _, heading in (each.partition("=") for each in column or ())} or None
    who: dict[str, Any] = {
        "labels": labels,
        "pattern": pattern,
        "table": table,
        "columns": columns,
        "encoding": encoding,
    }
    shape: dict[str, Any] = {
        "image_size": image_size,
        "transpose": transpose,
        "rotate": rotate,
        "mirror": mirror,
        "crop": crop,
    }
    quietly = warnings.catch_warnings(action="ignore", category=DatasetWarning)  # the report says it all
    with quietly, terminal.reading_bar() as progress:
        faces = load_dataset(
            dataset, progress=progress, vectors=vectors, align=align, embeddings=embeddings, **who, **shape
        )
    if positions and faces.alignment:
        write_atomically(positions, positions_csv(faces.files.tolist(), faces.alignment.eyes).encode("utf-8-sig"))
    terminal.show_dataset(faces, in_full)


@cli.command()
def identify(
    gallery: Annotated[str, typer.Argument(help="The known people: 'orl', or a folder, archive, .mat or .npz.")],
    photos: Annotated[list[Path], typer.Argument(help="The photos to name.", metavar="PHOTO...")],
    labels: Labels = None,
    pattern: Pattern = None,
    table: TablePath = None,
    align: Annotated[bool | None, typer.Option(help="Crop the gallery's faces; by default, if they are small.")] = None,
) -> None:
    """Print one line for each photo: who it shows, or "no one in this set"."""
    with uncollected():
        from facecr_app import terminal
        from facecr_app.identifying import identify_all
        from facecr_core.data import load_dataset

    with terminal.reading_bar() as progress:
        wish = "auto" if align is None else align
        faces = load_dataset(gallery, progress=progress, labels=labels, pattern=pattern, table=table, align=wish)
    raise typer.Exit(identify_all(faces, photos))


@cli.command()
def models(
    add: Annotated[
        str | None, typer.Option(help="An .onnx file, or OWNER/REPOSITORY/FILE.onnx on the Hugging Face hub.")
    ] = None,
) -> None:
    """List the pretrained models that are here, or add one for the onnx step."""
    from facecr_app import terminal
    from facecr_core import models as kept

    added = kept.add(add) if add else None
    terminal.say(f"Models in {kept.folder()}: {len(kept.at_hand()) or 'none'}", "bold")
    for sha256, path in kept.at_hand().items():
        terminal.say(f"{sha256[: kept.SHORT_DIGEST]}  {path.stem}{'  (added)' if path == added else ''}")


@cli.command()
def run(
    spec: SpecPath,
    out: Out = None,
    dataset: DatasetPath = None,
    jobs: Jobs = 1,
    scheduler: Annotated[str | None, typer.Option(help="The address of a Dask scheduler.", metavar="ADDRESS")] = None,
) -> None:
    """Run a spec or a study and print its table. With --out, an interrupted run resumes where it stopped."""
    _require_writable(out, ".json")
    with started(1 if scheduler else jobs) as workers:  # first, so that they load their libraries while we load ours
        _run(spec, dataset, out, scheduler or workers)


def _run(spec: Path, dataset: str | None, out: Path | None, helpers: "Helpers") -> None:
    with uncollected():
        from facecr_app import terminal
        from facecr_app.out_file import RESUMES, OutFile
        from facecr_core.evaluation import local
        from facecr_core.evaluation.revisions import changes_since
        from facecr_core.evaluation.study_spec import StudySpec, specs_of
        from facecr_core.formats.study import Study

    loaded, file = _load(spec, dataset), OutFile(out) if out else None
    for sentence in dict.fromkeys(change.sentence for each in specs_of(loaded) for change in changes_since(each)):
        terminal.say(f"Since this spec was written: {sentence}", "yellow")
    with terminal.reading_bar() as progress:
        experiments = local.prepare_all(specs_of(loaded), progress=progress)
    journals = file.journals(experiments, f"{spec.resolve()} {dataset}") if file else []
    try:
        with terminal.progress_bar(spec.name) as progress:
            results = local.execute_all(experiments, helpers, progress, journals)
        stored = Study(title=loaded.title, results=results) if isinstance(loaded, StudySpec) else results[0]
        if file:
            file.write(stored)
    except WriteError as error:
        raise WriteError(f"{error} {RESUMES}") from error
    terminal.show_stored(stored)


@cli.command()
def split(
    spec: SpecPath,
    out: Annotated[Path, typer.Option(help="The .zip, .npz or .mat file to write.")],
    dataset: DatasetPath = None,
    name: Annotated[str | None, typer.Option(help="In a study: the name of the dataset, or its number.")] = None,
) -> None:
    """Write a spec's exact training and test images, for a method that runs elsewhere."""
    from facecr_core.evaluation import local, runner
    from facecr_core.evaluation.handout import HANDOUTS
    from facecr_core.evaluation.study_spec import specs_of
    from facecr_core.files import atomic_file
    from facecr_core.fitting.store import Store

    _require_writable(out, *HANDOUTS)
    specs = specs_of(_load(spec, dataset))
    chosen = [each for number, each in enumerate(specs, 1) if name in (None, each.name, str(number))]
    if len(chosen) != 1:
        choices = ", ".join(f"{number} ({each.name})" for number, each in enumerate(specs, 1))
        raise FaceCRError(f"Choose one dataset with --name: {choices}.")
    # The predictions that the spec names are what the user is about to make.
    with atomic_file(out) as file:
        HANDOUTS[out.suffix.lower()](local.bind(chosen[0]), file, Store(runner.STORE_BYTES))


@cli.command()
def reproduce(
    ar: Annotated[Path | None, typer.Option(help="The cropped AR faces.")] = None,
    yaleb: Annotated[Path | None, typer.Option(help="The cropped Extended Yale B faces.")] = None,
    bounds: Annotated[bool, typer.Option(help="Also search wide grids for upper bounds (minutes).")] = False,
    later: Annotated[bool, typer.Option(help="Also check ProCRC, NRC, RRC and Wright's protocols (minutes).")] = False,
    out: Out = None,
) -> None:
    """Regenerate the papers' tables, printed beside measured."""
    from facecr_app import terminal
    from facecr_core.data import load_dataset
    from facecr_core.evaluation import local
    from facecr_core.evaluation.experiment import Experiment
    from facecr_core.files import write_atomically
    from facecr_core.known_sets import SET_TITLES, FaceSet
    from facecr_core.papers import printed, record
    from facecr_core.papers.whole_sets import what_is_missing, whole_set

    _require_writable(out, ".json")
    paths: dict[FaceSet, Path | None] = {"ar": ar, "yaleb": yaleb}
    datasets = {name: load_dataset(path) for name, path in paths.items() if path}
    if not datasets:
        raise FaceCRError("Give --ar, --yaleb or both. Those face sets may not be redistributed, so they do not ship.")
    for name, dataset in datasets.items():
        if whole_set(dataset) != name:
            raise FaceCRError(what_is_missing(dataset) or f"The files in {paths[name]} are not {SET_TITLES[name]}'s.")

    def measure(title: str, experiment: Experiment) -> "Result":
        with terminal.progress_bar(title) as progress:
            return local.execute(experiment, progress=progress)

    tables = printed.TABLES + printed.LATER_TABLES if later else printed.TABLES
    flags = [flag for flag, given in (("--bounds", bounds), ("--later", later)) if given]
    command = " ".join(["facecr reproduce", *(f"--{name} DIR" for name in datasets), *flags])
    measured = record.measure(record.presets_for(tables, datasets), datasets, measure, command, bounds)
    if out:
        write_atomically(out, measured.to_json().encode())
    terminal.show_paper_check(measured, tables)


@cli.command()
def link(
    result: Shared,
    app_url: Annotated[str | None, typer.Option(help="The app's address; by default FACECR_APP_URL.")] = None,
) -> None:
    """Print the share link of a result."""
    with uncollected():
        from facecr_app.settings import LOCAL_ADDRESS, read_settings
        from facecr_core.reporting.sharing import make_link

    print(
        make_link(_open(result), read_settings({"FACECR_APP_URL": app_url} if app_url else {}).app_url or LOCAL_ADDRESS)
    )


@cli.command()
def verify(
    result: Shared,
    dataset: Annotated[
        list[str] | None, typer.Option(help="A face set of the sender's. Repeat it for a study.")
    ] = None,
    splits: Annotated[
        list[Path] | None, typer.Option(help="A folder or zip of published splits. Repeat it too.")
    ] = None,
    embeddings: Annotated[list[str] | None, typer.Option(help="A file of the sender's embeddings. Likewise.")] = None,
    picture: Annotated[Path | None, typer.Option(help="The sender's own occluding picture, if any.")] = None,
    jobs: Jobs = 1,
) -> None:
    """Run a result again.

    Exits with 0 if it agrees, 1 if not, 2 if it cannot be checked, 3 if something has changed since.
    """
    with uncollected():
        from facecr_app.verifying import verify_all

    raise typer.Exit(verify_all(_open(result), dataset or [], embeddings or [], splits or [], picture, jobs))


@cli.command()
def export(
    result: Shared,
    out: Annotated[
        Path, typer.Argument(help="A .zip, .csv, .tex, .pdf, .svg, .html, .toml, .txt or .json file to write.")
    ],
    chart: Annotated[int, typer.Option(help="For .pdf and .svg: which chart, counted from 1.", min=1)] = 1,
    columns: Annotated[int, typer.Option(help="For .pdf and .svg: the width, in columns.", min=1, max=2)] = 1,
) -> None:
    """Write a result as tables, a figure, a report, its spec, its protocol, or all of these for a paper."""
    with uncollected():
        from facecr_app.exports import EXPORTS, FIGURES
        from facecr_core.files import write_atomically
        from facecr_core.formats.study import results_of, unchecked, with_results

    _require_writable(out, *EXPORTS, *FIGURES)
    if out.exists() and not _is_link(result) and out.samefile(result):
        raise FaceCRError("That would overwrite the result itself, and lose its predictions. Choose another name.")
    stored, suffix = _open(result), out.suffix.lower()
    if _is_link(result):  # anyone can write a link, and nothing here has run it
        stored = with_results(stored, [unchecked(each) for each in results_of(stored)])
    if suffix in EXPORTS:
        write_atomically(out, EXPORTS[suffix].render(stored))
        return
    from facecr_app import terminal
    from facecr_app.charts.paper import print_figure
    from facecr_app.charts.results import charts_of

    charts = list(charts_of(stored))
    if chart > len(charts):
        raise FaceCRError(f"There is no chart {chart}: this result has {len(charts)}.")
    write_atomically(out, print_figure(charts[chart - 1], suffix[1:], columns))
    for number, each in enumerate(charts, 1):
        terminal.say(
            f"--chart {number}: {each.heading}{' (written)' if number == chart else ''}",
            "" if number == chart else "dim",
        )


def _load(spec: Path, dataset: str | None) -> "Spec | StudySpec":
    from facecr_core.evaluation.local import load_spec
    from facecr_core.evaluation.study_spec import StudySpec

    loaded = load_spec(spec)
    if dataset is None:
        return loaded
    if isinstance(loaded, StudySpec):
        raise FaceCRError("A study names its own datasets. Change their paths in its file.")
    return loaded.replace(dataset=dataset)


def _open(shared: str) -> "Stored":
    from facecr_core.reporting.sharing import read_link, result_from_json

    return read_link(shared) if _is_link(shared) else result_from_json(Path(shared).read_bytes())


def _is_link(shared: str) -> bool:
    return "://" in shared or "?" in shared


def _require_writable(path: Path | None, *suffixes: str) -> None:
    """Checked before the work, so that none is lost and no spec or dataset is overwritten by a slip."""
    if path and path.suffix.lower() not in suffixes:
        raise FaceCRError(f"The output file '{path}' must end in {' or '.join(suffixes)}.")
    if path and not path.parent.is_dir():
        raise FaceCRError(f"There is no folder '{path.parent}' to write to.")


def _spelt_out(error: Any) -> tuple[str, int]:
    text = error.object[error.start : error.end].translate(PLAIN_SIGNS)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def _worded(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"'{error.filename}': {error.strerror}." if error.filename else f"{error.strerror}."
    return NO_MEMORY if isinstance(error, MemoryError) else str(error)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it has a code page without σ or ×
        codecs.register_error("spelt-out", _spelt_out)
        sys.stdout.reconfigure(errors="spelt-out")
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        cli()
    except (FaceCRError, OSError, MemoryError) as error:
        from facecr_app import terminal

        terminal.complain(_worded(error))
        sys.exit(2)


if __name__ == "__main__":
    main()
