"""How reading and auditing grow with the input and, as a script, how often the audit is wrong.

``python -m benchmarks.audit`` prints the error rates that the manual quotes.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import Ratio
from loopbias import audit, movielens, stats
from loopbias.replicates import generator

USERS_AUDITED = 20
RATINGS_PER_USER = 100
N_ITEMS = 20_000
MEMORY_LIMIT_GB = 4

# A fresh process for each size, so that its peak memory is its own. Linux only.
_AUDIT = """
import re, sys, time
from pathlib import Path
from loopbias import audit
started = time.perf_counter()
audit.run(sys.argv[1], max_users=int(sys.argv[2]), jobs=1, quiet=True)
peak = re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]
print(time.perf_counter() - started, int(peak) / 1e6)
"""


def write_ratings(folder: Path, n_ratings: int) -> Path:
    """Write made-up ratings in the layout of the latest MovieLens."""
    import pyarrow.csv

    rng, row = generator(0, "ratings"), np.arange(n_ratings)
    first = rng.integers(N_ITEMS, size=n_ratings // RATINGS_PER_USER)[row // RATINGS_PER_USER]
    columns = {
        "userId": row // RATINGS_PER_USER,
        "movieId": (first + 97 * (row % RATINGS_PER_USER)) % N_ITEMS,
        "rating": rng.integers(1, 11, n_ratings) / 2,
        "timestamp": rng.integers(10**9, 2 * 10**9, n_ratings),
    }
    folder.mkdir()
    pyarrow.csv.write_csv(pyarrow.table(columns), folder / "ratings.csv")
    movies = movielens.load_movies().sample(N_ITEMS, replace=True, random_state=0)
    movies.assign(item=range(N_ITEMS)).to_csv(folder / "movies.csv", index=False)
    return folder


def _cost(source: Path) -> list[float]:
    command = [sys.executable, "-c", _AUDIT, str(source), str(USERS_AUDITED)]
    return [float(word) for word in subprocess.check_output(command, text=True).split()]


def measure() -> Iterator[Ratio]:
    audit.run("movielens", max_users=1, n_runs=2, quiet=True)  # Fills the cache of compiled code.
    with tempfile.TemporaryDirectory() as work:
        folders = [write_ratings(Path(work, str(size)), size) for size in (1_000_000, 10_000_000)]
        for features, name in [("genres", ""), ("factors", "ratings.csv")]:
            small, large = (_cost(folder / name) for folder in folders)
            what = f"Audit of {USERS_AUDITED} users on {features}: 10 million ratings against 1 million"
            yield Ratio(f"{what}, time", small[0], large[0], at_most=10)
            yield Ratio(f"{what}, memory", small[1], large[1], "GB", at_most=10)
            yield Ratio(
                f"Audit on {features}: {MEMORY_LIMIT_GB} GB against its peak",
                large[1],
                MEMORY_LIMIT_GB,
                "GB",
                at_least=1,
            )


def error_rates() -> Iterator[str]:
    """Yield how often skill is claimed on shuffled ratings, and how often intervals cover the mean."""
    ratings, movies, rng = movielens.load_ratings(), movielens.load_movies(), generator(0, "errors")
    shuffled = ratings.assign(rating=ratings.groupby("user").rating.transform(rng.permutation))
    users = audit.run(shuffled, movies, n_runs=100, quiet=True).users
    yield f"Skill claimed for one user: {(users.auc_low > 0.5).mean():.1%} of {len(users)}"

    # Every copy of a user is shuffled anew. A group's interval is never narrower than Student's.
    copies = pd.concat(ratings.assign(user=ratings.user + 1000 * copy) for copy in range(10))
    copies["rating"] = copies.groupby("user").rating.transform(rng.permutation)
    scores = audit.run(copies, movies, n_runs=2, quiet=True).users.auc.to_numpy()
    for size in (10, 50):
        groups = rng.permutation(scores)[: len(scores) // size * size].reshape(-1, size)
        claimed = np.mean([stats.mean_interval(group).low > 0.5 for group in groups])
        yield f"Skill claimed for {size} users, at most: {claimed:.1%} of {len(groups)} groups"

    largest = ratings[ratings.user == ratings.user.mode()[0]]
    for size in (71, 300):
        samples = pd.concat(largest.sample(size, random_state=rng).assign(user=copy) for copy in range(150))
        users = audit.run(samples, movies, n_runs=100, quiet=True).users
        covered = (users.ci_low <= users.added.mean()) & (users.added.mean() <= users.ci_high)
        yield f"Coverage of what the loop adds, {size} ratings: {covered.mean():.1%} of {len(users)} samples"
        ratio = (users.ci_high - users.ci_low).mean() / (2 * 1.96 * users.added.std())
        yield f"  width against the narrowest that would do: {ratio:.1f} times"


if __name__ == "__main__":
    for line in error_rates():
        print(line, flush=True)
