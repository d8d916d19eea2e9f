"""python -m tests.fuzz ROUNDS [SEED]: swollen and mangled results through the readers, under caps on memory and time.

Each must be refused with a message, or be shown. It needs Linux.
"""

import json
import random
import signal
import sys
from copy import deepcopy
from pathlib import Path

from benchmarks.common import megabytes
from facecr_app.account import close_holes
from facecr_app.charts.results import charts_of
from facecr_app.exports import EXPORTS
from facecr_core.errors import LinkError
from facecr_core.formats.study import results_of
from facecr_core.reporting import wording
from facecr_core.reporting.sharing import read_link, result_from_json, result_to_json

MOST_BYTES = 10 * 2**20  # that the app takes
MOST_MEGABYTES = 150  # for one input
MOST_SECONDS = 10  # of the processor, for one input
JUNK = [{}, [], [[]], "", "ab", 0, -1, 1.5, 10**30, None, True, {"method": 0, "point": 0}, {"name": "nn"}, "nn"]


def places(value):
    keys = value if isinstance(value, dict) else range(min(len(value), 3)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def mangled(fields, rng):
    fields = deepcopy(fields)
    holder, key = rng.choice(list(places(fields)))
    old = holder[key]
    unit = rng.choice([rng.choice(JUNK), old[0] if isinstance(old, list) and old else old])
    count = int(0.9 * MOST_BYTES * rng.choice([1, 0.1, 0.01, 1e-4]) / (len(json.dumps(unit)) + 1))
    holder[key] = "@@"
    compact = json.dumps(unit, separators=(",", ":"))
    swollen = rng.choice(
        [
            lambda: compact,
            lambda: f"[{','.join([compact] * count)}]",
            lambda: f"[{','.join(map(str, range(count // 4)))}]",
            lambda: "{" + ",".join(f'"{number}":{compact}' for number in range(count // 5)) + "}",
            lambda: json.dumps("a," * (count // 2)),
            lambda: "[" * min(count, 5000) + "]" * min(count, 5000),
        ]
    )()
    return json.dumps(fields).replace('"@@"', swollen).encode()[:MOST_BYTES], key


def show(data):
    try:
        stored = result_from_json(data, to_show=True)
    except LinkError as error:
        assert len(str(error)) < 5000
        return
    list(charts_of(stored))
    for suffix in (".csv", ".txt", ".tex"):
        EXPORTS[suffix].render(stored)
    for result in results_of(stored):
        wording.headline(result)


def megabytes_to_show(data):
    close_holes()
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts afresh
    before = megabytes("self", "VmRSS")
    show(data)
    return megabytes("self") - before


def main(rounds, seed=0):
    stored, rng = Path(__file__).parent / "stored", random.Random(seed)
    seeds = [json.loads(file.read_bytes()) for file in sorted(stored.glob("*/*.json"))]
    seeds = [fields for fields in seeds if "version" in fields]
    seeds += [json.loads(result_to_json(read_link(file.read_text()))) for file in sorted(stored.glob("*/*.link"))]
    seeds = [fields | {"cells": fields["cells"][:1]} if "cells" in fields else fields for fields in seeds]
    show(json.dumps(seeds[0]).encode())
    most = 0
    for number in range(rounds):
        data, key = mangled(rng.choice(seeds), rng)
        print(f"\r{number}: {key!s:30}", end="", flush=True)
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)  # which ends the process
        most = max(most, megabytes_to_show(data))
        assert most < MOST_MEGABYTES, most
    print(f"\n{rounds} inputs, at most {most} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
