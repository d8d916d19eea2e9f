"""What 20 repeats cost beside one, for the methods that spend much of one on describing each image."""

from functools import partial

from threadpoolctl import threadpool_limits

from benchmarks.common import best_time, heading, report, verdict
from facecr_core import load_dataset, run
from facecr_core.titles import method_title

TARGETS = {"regional_crc": 10, "elastic_kcrc": 4}


def main() -> None:
    heading("On ORL", "1 repeat (s)", "20 repeats (s)", "Ratio", "Target")
    faces = load_dataset("orl")
    with threadpool_limits(1):
        for method, target in TARGETS.items():
            one, many = (best_time(partial(run, {"methods": [method], "repeats": n}, faces), 3)[0] for n in (1, 20))
            met = verdict(f"{target}×", many / one <= target)
            report(method_title(method), f"{one:.2f}", f"{many:.1f}", f"{many / one:.1f}×", met)


if __name__ == "__main__":
    main()
