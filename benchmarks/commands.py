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
    return best_time(command(*arguments), 8, perf_counter)[0]


def predictions(path: Path) -> list:
    return [cell.predicted for result in results_of(result_from_json(path.read_bytes())) for cell in result.cells]


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        one, two, long = folder / "one.json", folder / "two.json", folder / "study.toml"
        long.write_text(tomli_w.dumps(study()), "utf-8")
        short = seconds("run", EXAMPLE, "--out", one)

        heading("Command", "Seconds", "Target")
        for title, took, target in [
            ("`facecr link`", seconds("link", one), 0.4),
            ("`facecr export`, a LaTeX table", seconds("export", one, folder / "table.tex"), 0.4),
            ("`facecr run examples/orl.toml`", short, 1.5),
        ]:
            report(title, f"{took:.2f}", verdict(target, took <= target))

        heading("`facecr run`", "1 job (s)", "2 jobs (s)", "Ratio", "Target", "Predictions")
        for title, spec, target in [("`examples/orl.toml`", EXAMPLE, 1.0), ("The study", long, 1.7)]:
            alone = short if spec == EXAMPLE else seconds("run", spec, "--out", one)
            shared = seconds("run", spec, "--out", two, "--jobs", 2)
            same = "identical" if predictions(one) == predictions(two) else "**different**"
            met = verdict(f"{target:g}×", alone / shared >= target)
            report(title, f"{alone:.1f}", f"{shared:.1f}", f"{alone / shared:.2f}×", met, same)


if __name__ == "__main__":
    main()
