"""`run`: from ratings to an `Audit`."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import pandas as pd

from loopbias.audit import assumptions, factors, hidden, models, runs, schedule, tables
from loopbias.audit.evidence import MIN_USERS_TO_RESAMPLE, Evidence
from loopbias.audit.result import Audit
from loopbias.audit.runs import Design
from loopbias.audit.users import Options, User, choose
from loopbias.errors import InputError
from loopbias.ratings import Ratings, read_ratings
from loopbias.ratings.cells import texts
from loopbias.ratings.sources import Source
from loopbias.replicates import worker_count

_FEW_RUNS = 10
_TOO_GOOD_AUC = 0.97


def _default_runs(n_users: int, refitted: bool) -> int:
    if refitted:
        return min(max(math.ceil(160 / n_users), 2), 20)
    return 20 if n_users >= MIN_USERS_TO_RESAMPLE else 100


def _features(data: Ratings, users: Sequence[User], seed: int) -> tuple[list[str], dict[int, Any]]:
    """Return the features' names and, for each user's code, the features of every item."""
    if not len(data.features.columns):
        return factors.NAMES, factors.from_other_users(data.table, (user.code for user in users), seed)
    values = data.features.fillna(data.features.median()).to_numpy(dtype=float)
    return list(data.features), {user.code: values for user in users}


def _warn(warnings: Sequence[str], quiet: bool) -> None:
    for warning in [] if quiet else warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def run(
    ratings: Source | Ratings,
    items: Source | None = None,
    *,
    model: Any = "naive-bayes",
    users: Sequence[str | int] | str | int = (),
    max_users: int | None = None,
    like_above: float | None = None,
    initial: int | None = None,
    n_steps: int | None = None,
    list_length: int | None = None,
    repeats: bool = False,
    epsilon: float = 0.1,
    n_runs: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    quiet: bool = False,
) -> Audit:
    """Run the filtering loop of Sun et al. (Eq 7) on each user's ratings, with controls and remedies.

    Parameters
    ----------
    ratings, items
        DataFrames or paths, as for `loopbias.ratings.read_ratings`. To name columns or unrated
        values, call that yourself and pass its result as `ratings`.
    model
        ``"naive-bayes"``, ``"logistic"``, ``"forest"``, ``"package.module:factory"``, or any
        scikit-learn classifier or pipeline. Your own gets a DataFrame of the features by name.
    users, max_users
        The users to audit, and the size of a seeded sample of them. The default is everyone with
        enough ratings, up to 20,000 for naive Bayes and 100 for other models.
    like_above
        A rating above this is a like. The default is each user's mean.
    initial
        The size of the first training set. The default is a quarter of a user's items, up to 200.
    n_steps, list_length
        The steps of the loop, and the items shown in each. By default it shows half the pool, up
        to 200 items: one at a time for naive Bayes, and in at most 10 steps for other models.
    repeats
        Whether an item can be shown again.
    epsilon
        The chance of exploring, in the remedies that explore.
    n_runs, seed
        The runs for each user, each on a new split, and their seed. The default is 20 or, for fewer
        than 10 users, 100. Other models get 2 to 20, the fewer the more users there are.
    jobs
        The number of workers, which changes no result. The default is one for each core.
    quiet
        Do not print warnings, or a long job's estimated time.
    """
    options = Options(
        max_users=max_users,
        like_above=like_above,
        initial=initial,
        n_steps=n_steps,
        list_length=list_length,
        repeats=repeats,
        epsilon=epsilon,
        n_runs=n_runs,
        seed=seed,
    )
    workers, learner = worker_count(jobs), models.resolve(model)
    if isinstance(ratings, Ratings) and items is not None:
        raise InputError("These ratings are read already. Pass items to read_ratings instead.")
    data = ratings if isinstance(ratings, Ratings) else read_ratings(ratings, items)

    refitted = learner.classifier is not None
    people, left_out = choose(data.table, texts(users), options, refitted=refitted)
    n_runs = options.n_runs or _default_runs(len(people), refitted)
    warnings = list(data.warnings)
    if len(people) < MIN_USERS_TO_RESAMPLE and n_runs < _FEW_RUNS:
        warnings.append(f"So few users and runs give very wide intervals. Set --runs to {_FEW_RUNS} or more.")
    _warn(warnings, quiet)

    names, features = _features(data, people, options.seed)
    design = Design(learner, runs.modes(options, learner), names, options.seed)
    evidence = Evidence(list(design.modes), len(people), n_runs, options.seed)
    tallies = []
    complaints: set[str] = set()
    outcomes = schedule.outcomes(design, people, features, n_runs, workers=workers, quiet=quiet)
    for position, (user, outcome) in enumerate(zip(people, outcomes, strict=True)):
        evidence.add(position, user, outcome.measures)
        tallies.append(outcome.tally)
        complaints |= outcome.warnings

    findings = tables.findings(evidence)
    doubts = [f"The model warned: {text}" for text in sorted(complaints)[:3]]
    if findings.estimate["auc"] > _TOO_GOOD_AUC:
        doubts.append("The model is almost never wrong. Check that no feature gives the rating away.")
    _warn(doubts, quiet)
    has_skill = bool(findings.ci_low["auc"] > 0.5)
    by_user = tables.by_user(evidence, people, has_skill)
    # Without skill, what the model hides is an accident, so no item or trait is named.
    liked = hidden.liked_items(people, tallies)[: None if has_skill else 0]
    return Audit(
        findings=findings,
        summary=tables.summary(evidence, people),
        steps=tables.steps(evidence),
        users=by_user,
        left_out=left_out,
        hidden_items=hidden.hidden_items(liked, people, by_user.skill.to_numpy(), data),
        traits=hidden.traits(liked, data.features),
        remedies=tables.remedies(evidence, has_skill),
        assumptions=assumptions.describe(data, people, learner, options, n_runs),
        warnings=pd.DataFrame({"text": warnings + doubts}),
    )
