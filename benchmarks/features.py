"""Every other feature through the API and the command line, on a small and a large input."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.common import best_time, command, data_path, heading, report
from facecr_app.exports import EXPORTS
from facecr_core import load_dataset, load_spec, run
from facecr_core.evaluation.handout import split_archive
from facecr_core.evaluation.local import prepare
from facecr_core.fitting.store import Store
from facecr_core.reporting.per_image import predictions_csv
from facecr_core.reporting.sharing import make_link, read_link

SPEC = """dataset = '{}'
methods = ["nn", "svm", "src", "crc_rls", "bf_crc", "kcrc"]
sweep = {{ dims = [20, 50, 100] }}
"""


def timings(dataset: str, folder: Path) -> dict[str, float]:
    (path := folder / "spec.toml").write_text(SPEC.format(dataset))
    spec, faces, out = load_spec(path), load_dataset(dataset), folder / "r.json"
    result, experiment = run(spec, faces), prepare(spec, faces)

    jobs = {
        "`load_dataset`, with the health report": lambda: load_dataset(dataset).fingerprint,
        "`run`: 6 methods × 3 dimensions": lambda: run(spec, faces),
        "Make and read a link": lambda: read_link(make_link(result, "http://localhost")),
        "Every export but the zip": lambda: [each.render(result) for kind, each in EXPORTS.items() if kind != ".zip"],
        "The zip for a paper": lambda: EXPORTS[".zip"].render(result),
        "Per-image predictions": lambda: predictions_csv(result, experiment),
        "The split as a zip": lambda: split_archive(experiment, io.BytesIO(), Store(2**28)),
        "`facecr --help`": command("--help"),
        "`facecr inspect`": command("inspect", dataset),
        "`facecr run`": command("run", path, "--out", out),
        "`facecr verify`": command("verify", out, "--dataset", dataset),
    }
    return {name: best_time(job, clock=perf_counter)[0] for name, job in jobs.items()}


def main() -> None:
    with TemporaryDirectory() as folder:
        small, large = (timings(dataset, Path(folder)) for dataset in ("orl", str(data_path("CroppedYale"))))
    heading("Feature", "ORL (s)", "Yale B (s)")
    for name in small:
        report(name, f"{small[name]:.2g}", f"{large[name]:.2g}")


if __name__ == "__main__":
    main()
