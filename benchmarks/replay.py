"""A replay's time on MovieLens, its overhead at a million likes, and its memory at ten million."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pandas as pd

from benchmarks.timing import Ratio, seconds
from loopbias import replay
from loopbias.ratings import read_log
from loopbias.replay import recommenders
from loopbias.replicates import generator

MINUTE = 60
MEMORY_LIMIT_GB = 4

# One list of 100 leaves as much in memory as ten rounds of 10. The workers are threads. Linux only.
_PEAK = """
import re, sys
from pathlib import Path
from loopbias import replay
result = replay.run(sys.argv[1], n_runs=2, n_steps=1, list_length=100, remedies=False, jobs=2, quiet=True)
assert result.setup.n_likes[0] == 10_000_000
print(int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) / 1e6)
"""


def write_log(path: Path, n_users: int, n_items: int, n_likes: int) -> Path:
    """Write timed clicks on items whose popularity has a long tail."""
    rng, drawn = generator(0, "log"), int(1.3 * n_likes)
    items = (n_items * rng.random(drawn) ** 2).astype(int)
    pairs = pd.unique(rng.integers(n_users, size=drawn) * n_items + items)[:n_likes]
    times = rng.integers(10**9, 2 * 10**9, n_likes)
    pd.DataFrame({"user": pairs // n_items, "item": pairs % n_items, "time": times}).to_csv(path, index=False)
    return path


def time_inside_and_in_all(log: Path) -> tuple[float, float]:
    """Return the CPU time in ALS's own fitting and scoring, and that of the whole replay, reading too."""
    inside = []

    def timed(name: str) -> Any:
        method = getattr(recommenders._Implicit, name)

        def call(*arguments: Any) -> Any:
            started = time.process_time()
            result = method(*arguments)
            inside.append(time.process_time() - started)
            return result

        return patch.object(recommenders._Implicit, name, call)

    with timed("fit"), timed("scores"):
        started = time.process_time()
        replay.run(read_log(log), n_runs=2, jobs=1, quiet=True)
        return sum(inside), time.process_time() - started


def measure() -> Iterator[Ratio]:
    replay.run("movielens", recommender="itemknn", n_runs=2, n_steps=1)  # Fills the cache of compiled code.
    with tempfile.TemporaryDirectory() as work:
        command = [sys.executable, "-c", "from loopbias.cli import main; main()", "replay", "movielens"]
        taken = seconds(lambda: subprocess.check_output(command, cwd=work), repeats=1, warm_up=False)
        yield Ratio("`loopbias replay movielens`: a minute against its time", taken, MINUTE, at_least=1)

        inside, in_all = time_inside_and_in_all(write_log(Path(work, "1.csv"), 7000, 3700, 1_000_000))
        what = "A million likes: all the time against that outside ALS"
        yield Ratio(what, in_all - inside, in_all, at_least=3.33)

        log = write_log(Path(work, "10.csv"), 70_000, 10_000, 10_000_000)
        peak = float(subprocess.check_output([sys.executable, "-c", _PEAK, str(log)]))
        what = f"Ten million likes: {MEMORY_LIMIT_GB} GB against the peak"
        yield Ratio(what, peak, MEMORY_LIMIT_GB, "GB", at_least=1)
