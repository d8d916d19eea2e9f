"""How long the shell waits, from starting a command to its end."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import tomli_w

from benchmarks.common import best_time, command, heading, report, verdict
from benchmarks.study import study
from facecr_core.formats.study import results_of
from facecr_core.reporting.sharing import result_from_json

EXAMPLE = Path(__file__).parents[1] / "examples" / "orl.toml"


def seconds(*arguments: object) -> float:
    return best_time(command(*arguments), 6, perf_counter)[0]


def predictions(path: Path) -> list:
    return [cell.predicted for result in results_of(result_from_json(path.read_bytes())) for cell in result.cells]


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        result, results, two, long = (folder / file for file in ("r.json", "s.json", "two.json", "study.toml"))
        long.write_text(tomli_w.dumps(study()), "utf-8")
        table, took = folder / "table.tex", {}

        heading("`facecr run`", "1 job (s)", "2 jobs (s)", "Ratio", "Target", "Predictions")
        for title, spec, out, target in [
            ("`examples/orl.toml`", EXAMPLE, result, 1),
            ("The study", long, results, 1.7),
        ]:
            alone = took[spec] = seconds("run", spec, "--out", out)
            shared = seconds("run", spec, "--out", two, "--jobs", 2)
            same = "identical" if predictions(out) == predictions(two) else "**different**"
            met = verdict(f"{target}×", alone / shared >= target)
            report(title, f"{alone:.1f}", f"{shared:.1f}", f"{alone / shared:.2f}×", met, same)

        heading("Command", "Seconds", "Target")
        for title, wait, target in [
            ("`facecr link`", seconds("link", result), 0.4),
            ("`facecr export`, one result's LaTeX tables", seconds("export", result, table), 0.4),
            ("`facecr export`, the study's LaTeX tables", seconds("export", results, table), 0.4),
            ("`facecr run examples/orl.toml`", took[EXAMPLE], 1.5),
        ]:
            report(title, f"{wait:.2f}", verdict(target, wait <= target))


if __name__ == "__main__":
    main()
