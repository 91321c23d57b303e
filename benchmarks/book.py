"""The commands that a reader waits for, with the compiled code already cached."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Ratio, seconds
from loopbias.contents import notebook_names


def timed(*arguments: str, **options) -> float:
    command = [Path(sys.executable).with_name("loopbias"), *arguments]
    with tempfile.TemporaryDirectory() as folder:
        return seconds(
            lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True), **options
        )


def measure() -> Iterator[Ratio]:
    stack = [sys.executable, "-c", "import numba, pandas, scipy.stats, sklearn.base, matplotlib.figure"]
    yield Ratio(
        "--help, against importing the scientific stack",
        timed("--help"),
        seconds(lambda: subprocess.run(stack)),
    )
    build = timed("build", repeats=1)
    yield Ratio(
        "The build, against one on a single worker",
        build,
        timed("build", "--jobs", "1", repeats=1, warm_up=False),
    )
    for command in [*(f"run {name}" for name in notebook_names()), "audit movielens"]:
        yield Ratio(f"{command}, against the build", timed(*command.split(), repeats=1, warm_up=False), build)
