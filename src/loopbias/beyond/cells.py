"""One cell of a sweep for each model: what may vary, how it is checked, and what is measured."""

import hashlib
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from loopbias import privilege, proxy, selection, stats
from loopbias.errors import InputError, unknown
from loopbias.privilege.measures import MEASURES, estimate
from loopbias.privilege.team import ARMS
from loopbias.selection.datasets import check_sizes
from loopbias.settings import Count, FrozenSettings, RunCount, Seed

Measures = Iterator[tuple[str, stats.Interval]]


class Experiment(FrozenSettings):
    """The choices that lie outside a model's `Settings`. Each model has a subclass."""

    package: ClassVar[Any]

    reading: str = "text"
    seed: Seed = 0
    n_runs: RunCount

    def preset(self) -> Any:
        """Return the settings that a cell starts from."""
        if self.reading not in self.package.READINGS:
            raise unknown("reading", self.reading, self.package.READINGS)
        return self.package.READINGS[self.reading]

    def check(self, settings: Any) -> None:
        """Refuse settings that are sound in themselves, but not with these choices."""

    def inputs(self) -> dict[str, Any]:
        """Return all that decides the numbers, beside the settings, in which the reading is spelt out."""
        return self.model_dump(exclude={"reading"})

    def measure(self, settings: Any) -> Measures:
        """Run the cell on one worker, and yield each measure's name and 95% interval."""
        raise NotImplementedError


def _mean(values: pd.Series) -> stats.Interval:
    return stats.Interval(np.nan, np.nan, np.nan) if values.isna().any() else stats.mean_interval(values)


def _model(classifier: str) -> Any:
    from loopbias.audit.models import resolve

    return resolve(classifier)


def _fingerprint(classifier: str) -> str:
    """Return a digest of a user's classifier and of the file that makes it, to notice an edit."""
    text = re.sub(" at 0x[0-9a-fA-F]+", "", repr(_model(classifier).classifier))
    file = getattr(sys.modules[classifier.partition(":")[0]], "__file__", None)
    return hashlib.sha256(text.encode() + (Path(file).read_bytes() if file else b"")).hexdigest()


class Selection(Experiment):
    """Part I, on synthetic data unless a `movielens_user` is named."""

    package: ClassVar[Any] = selection

    reading: str = "published"
    n_runs: RunCount = 40
    classifier: str = "naive-bayes"
    movielens_user: Count | None = None
    n_dimensions: Count = 2
    n_per_class: Count = 1000

    def preset(self) -> selection.Settings:
        """Return the reading, which concerns MovieLens only, or the paper's synthetic experiment."""
        reading = super().preset()
        return reading if self.movielens_user else selection.Settings()

    def data(self, settings: selection.Settings) -> selection.Dataset:
        """Return the items. The seed also draws the synthetic sample."""
        if self.movielens_user:
            return selection.movielens_user(self.movielens_user, settings)
        return selection.synthetic(
            n_dimensions=self.n_dimensions, n_per_class=self.n_per_class, seed=self.seed
        )

    def check(self, settings: selection.Settings) -> None:
        """Refuse data that is too small, and a classifier that cannot do what the settings ask."""
        if not _model(self.classifier).takes_weights and (settings.weighting or settings.mode == "committee"):
            raise InputError(
                f"{self.classifier} takes no sample_weight, which weighting and committees need."
            )
        sizes = settings.model_dump(include={"initial_liked", "initial_disliked", "like_above", "components"})
        _check_data(self.replace(seed=0), selection.Settings(**sizes))

    def inputs(self) -> dict[str, Any]:
        """Add the fingerprint of a classifier of the user's own."""
        own = {"classifier_sha256": _fingerprint(self.classifier)} if ":" in self.classifier else {}
        return super().inputs() | own

    def measure(self, settings: selection.Settings) -> Measures:
        """Yield the model's measures at both ends with their change, and those of the items shown."""
        data, classifier = self.data(settings), _model(self.classifier).classifier
        runs = selection.simulate(
            data, settings, n_runs=self.n_runs, seed=self.seed, classifier=classifier, jobs=1
        )
        start, end = (rows.set_index("run") for _, rows in runs.groupby("step"))
        for name in ("blind_spot", "boundary", "gini", "accuracy"):
            yield f"{name}_start", _mean(start[name])
            yield f"{name}_end", _mean(end[name])
            yield f"{name}_change", _mean(end[name] - start[name])
        for name in ("labels_changed", "hit_rate", "distinct_shown"):
            yield name, _mean(end[name])


@cache  # Most cells of a grid share their data, which is slow to prepare.
def _check_data(experiment: Selection, settings: selection.Settings) -> None:
    check_sizes(experiment.data(settings), settings)


class Proxy(Experiment):
    """Part II."""

    package: ClassVar[Any] = proxy

    n_runs: RunCount = 100

    def measure(self, settings: proxy.Settings) -> Measures:
        """Yield the final rates of reward, and how far the server overrates itself."""
        runs = proxy.simulate(settings, n_runs=self.n_runs, seed=self.seed, jobs=1).runs
        for name in ("believed", "true", "expected"):
            yield f"{name}_reward", _mean(runs[name])
        yield "reward_gap", _mean(runs.believed - runs.true)


class Privilege(Experiment):
    """Part III, pooled over the cell's landscapes."""

    package: ClassVar[Any] = privilege

    n_runs: RunCount = 1000

    def measure(self, settings: privilege.Settings) -> Measures:
        """Yield the paper's claims, and where each arm ends."""
        runs = privilege.simulate(settings, n_runs=self.n_runs, seed=self.seed, jobs=1)
        claims = privilege.claims(runs)
        labels = pd.DataFrame({"measure": [f"{name}_{arm}" for arm in ARMS for name in MEASURES]})
        ends = estimate(runs, [[settings.n_steps]], lambda measures: measures, labels)
        for table in (claims.assign(measure="claim_" + claims.claim), ends):
            for row in table[table.landscape == "pooled"].itertuples():
                yield row.measure, stats.Interval(row.estimate, row.ci_low, row.ci_high)


MODELS: dict[str, type[Experiment]] = {"selection": Selection, "proxy": Proxy, "privilege": Privilege}
