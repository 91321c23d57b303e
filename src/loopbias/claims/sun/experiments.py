"""What Sun et al. claim of each experiment."""

import pandas as pd

from loopbias import stats
from loopbias.report.scorecard import Claim
from loopbias.report.selection import change, shift_words
from loopbias.report.words import direction, p_value
from loopbias.selection import published


def agreement(cells: pd.DataFrame) -> str:
    """Count the comparisons that agree with the paper, among those that could fail to."""
    tested = cells.agrees[~published.cannot_fail(cells)]
    words, n_untested = f"{tested.sum()} of {len(tested)} comparisons agree", len(cells) - len(tested)
    return f"{words}, and {n_untested} had identical runs on both sides" if n_untested else words


def groups_differ(tests: pd.DataFrame) -> list[bool]:
    """Say of each test of several groups whether the paper's test and Friedman's are both significant."""
    return list(tests[["reproduced", "friedman_p"]].max(axis=1) < stats.ALPHA)


def compare_sizes(cells: pd.DataFrame) -> pd.DataFrame:
    """Flag each effect size that is ``larger`` than the paper's, and each that is ``close`` to it."""
    ours, theirs = cells.effect_size, cells.published_effect_size
    return pd.DataFrame({"larger": ours.abs() > theirs.abs(), "close": (ours - theirs).abs() <= 0.5})


def _tally(shifts: pd.Series) -> str:
    return f"{(shifts > 0).sum()} rises, {(shifts < 0).sum()} falls, {(shifts == 0).sum()} neither"


def table_agrees(cells: pd.DataFrame, subject: str) -> Claim:
    """Judge one of Tables 2–18, on `subject`, by each of its rows from `SunTables.cells`."""
    untested = published.cannot_fail(cells)
    if cells["mode"].is_unique:
        theirs = "; ".join(cells["mode"] + ": " + cells.published_shift.map(shift_words))
        ours = "; ".join(
            cells["mode"] + ": " + cells.our_shift.map(shift_words).mask(untested, "identical runs")
        )
    else:
        theirs, ours = _tally(cells.published_shift), f"{_tally(cells.our_shift)}; {agreement(cells)}"
    return Claim(
        cells.source.iloc[0],
        subject[0].upper() + subject[1:],
        published=theirs,
        reproduced=ours,
        rule="In every comparison, both paired t-tests are significant at 0.05 with one sign, or neither is."
        + " Identical runs are no test, and do not count." * bool(untested.any()),
        checks=list(cells.agrees[~untested]),
    )


def counts_are_equal(counts: pd.DataFrame, reading: str) -> Claim:
    """Judge the numbers of liked and disliked films in Table 18.

    Parameters
    ----------
    counts, reading
        The table's rows from `SunTables.record`, and the reading that ours follow.

    Returns
    -------
    Claim
    """
    equal = list(counts.query("metric != 'movies_rated'").eval("value == reproduced"))
    like = {"published": "above the user's mean (inferred)", "text": "above 3 (as described)"}[reading]
    return Claim(
        "Table 18",
        f"The counts of liked and disliked films, with a like being {like}",
        published=f"{len(equal)} counts",
        reproduced=f"{sum(equal)} equal",
        rule="Every count is equal.",
        checks=equal,
        evidence="Counts in Table 18",
    )


def four_percent(abstract: pd.Series, samples: pd.DataFrame) -> Claim:
    """Judge the abstract's blind spot on synthetic data.

    Parameters
    ----------
    abstract
        Its row from `SunTables.recompute`.
    samples
        For each sample of items, the mean blind spot ``Before`` and ``After`` filtering.

    Returns
    -------
    Claim
    """
    low, high = samples.After.quantile([0.025, 0.975])
    return Claim(
        "Abstract",
        "On synthetic data, the filter's blind spot is 4% of liked items",
        published=abstract.printed,
        reproduced=f"{abstract.reproduced:.1f}%; {low:.1f}% to {high:.1f}% over samples",
        rule="The published figure lies within the middle 95% of our samples, and filtering adds to the "
        "blind spot.",
        checks=[low <= abstract.value <= high, stats.mean_interval(samples.After - samples.Before).sign > 0],
        evidence="The 4%",
    )


def boundary_leaves_the_truth(tests: pd.DataFrame) -> Claim:
    """Judge Fig 5.

    Parameters
    ----------
    tests
        The three modes' `before_and_after` of the boundary's distance from the ground truth.

    Returns
    -------
    Claim
    """
    signs = {test.mode: change(test).sign for test in tests.itertuples()}
    return Claim(
        "Fig 5",
        "Filtering takes the boundary away from the ground truth; active and random selection bring it "
        "closer",
        published="away, closer, closer",
        reproduced=", ".join(direction(sign, "away", "closer", "no clear change") for sign in signs.values()),
        rule="Each mode's distance from the ground truth changes significantly (paired, 0.05) in the stated "
        "direction.",
        checks=[sign == (1 if mode == "filter" else -1) for mode, sign in signs.items()],
        evidence="Distance from the ground truth",
    )


def filter_is_most_unequal(tests: pd.DataFrame) -> Claim:
    """Judge Fig 6.

    Parameters
    ----------
    tests
        The rows of "Text RQ1.2" from `SunTables.recompute`.

    Returns
    -------
    Claim
    """
    anova = tests[tests.statistic == "anova_p"]
    (differ,), means = groups_differ(anova), pd.Series(anova.means.iloc[0])
    highest = means.idxmax() if differ and (means == means.max()).sum() == 1 else "none clearly"
    return Claim(
        "Fig 6",
        "The three systems end with different Gini coefficients, the filter's highest",
        published="ANOVA p ≈ 1e−20",
        reproduced=f"p = {p_value(anova.reproduced.iloc[0])}; highest: {highest}",
        rule="The ANOVA and the Friedman test are significant at 0.05, and the filter has the highest mean.",
        checks=[differ, highest == "filter"],
        evidence="Final Gini coefficients",
    )


def accuracy_costs(first: pd.DataFrame) -> dict[str, stats.Interval]:
    """Compare each lopsided start's accuracy with the balanced one's, run by run.

    Parameters
    ----------
    first
        One row for each ``run`` and ``start``, at step 0.

    Returns
    -------
    dict
        For each lopsided start, its accuracy less that of ``1:1``.
    """
    accuracy = first.pivot(index="run", columns="start", values="accuracy")
    return {start: stats.mean_interval(accuracy[start] - accuracy["1:1"]) for start in ("10:1", "1:10")}


def lopsided_start_is_less_accurate(table: pd.DataFrame, costs: dict[str, stats.Interval]) -> Claim:
    """Judge Table 4.

    Parameters
    ----------
    table, costs
        The paper's ``value`` and ours, ``reproduced``, indexed by start; and `accuracy_costs`.

    Returns
    -------
    Claim
    """
    rows = table.loc[["10:1", "1:1", "1:10"]]
    return Claim(
        "Table 4",
        "A lopsided start gives a less accurate first model",
        published=", ".join(f"{accuracy:.3f} at {start}" for start, accuracy in rows.value.items()),
        reproduced=", ".join(f"{accuracy:.3f}" for accuracy in rows.reproduced),
        rule="Each lopsided start is significantly less accurate than the balanced one (paired, 0.05).",
        checks=[cost.sign < 0 for cost in costs.values()],
    )


def lopsided_start_moves_more(tests: pd.DataFrame) -> Claim:
    """Judge Fig 9.

    Parameters
    ----------
    tests
        The rows of "Text imbalance" from `SunTables.recompute`.

    Returns
    -------
    Claim
    """
    kruskal = tests[tests.statistic == "kruskal_p"]
    more = kruskal.means.map(lambda means: min(means["10:1"], means["1:10"]) > means["1:1"])
    return Claim(
        "Fig 9",
        "A lopsided start makes the boundary move more, under every kind of selection",
        published=f"all Kruskal-Wallis p ≤ {p_value(kruskal.value.max())}",
        reproduced=f"more for {more.sum()} of {len(more)}; all p ≤ {p_value(kruskal.reproduced.max())}",
        rule="For each kind, both lopsided starts change more labels on average, and Kruskal-Wallis is "
        "significant at 0.05.",
        checks=list(more & (kruskal.reproduced < stats.ALPHA)),
        evidence="Labels changed, by start",
    )


def systems_end_differently(tests: pd.DataFrame) -> Claim:
    """Judge Figs 11–13.

    Parameters
    ----------
    tests
        The rows of "Text RQ3.1" to "Text RQ3.3" from `SunTables.recompute`.

    Returns
    -------
    Claim
    """
    return Claim(
        "Figs 11–13",
        "When the person favours likes, the three systems end differently on every measure",
        published=f"all Kruskal-Wallis p ≤ {p_value(tests.value.max())}",
        reproduced=f"all p ≤ {p_value(tests.reproduced.max())}",
        rule="For each measure, the Kruskal-Wallis and Friedman tests are significant at 0.05.",
        checks=groups_differ(tests),
        evidence="The three systems compared",
    )


def same_in_more_dimensions(tests: pd.DataFrame) -> Claim:
    """Judge the section on high-dimensional data.

    Parameters
    ----------
    tests
        Rows of `before_and_after`, with the number of dimensions as ``n``.

    Returns
    -------
    Claim
    """
    expected = {"boundary": -1, "blind_spot_class1": 1, "gini": 1}
    rows = tests[tests["mode"] == "filter"]
    holds = [change(row).sign == expected[row.metric] for row in rows.itertuples()]
    same = pd.Series(holds, rows.n).groupby("n").all()
    return Claim(
        "High-dimensional data",
        "Filtering has the same effects from 2 to 10 dimensions",
        published="boundary down, blind spot and Gini up",
        reproduced=f"all three, in {same.sum()} of {len(same)} data sets",
        rule="In each world of 2 to 10 dimensions, all three changes are significant at 0.05 in the "
        "published direction.",
        checks=list(same.loc[2:10]),
    )


def seventy_five_percent(abstract: pd.Series, runs: pd.DataFrame) -> Claim:
    """Judge the abstract's blind spot on MovieLens.

    Parameters
    ----------
    abstract, runs
        Its row from `SunTables.recompute`, and user 547's runs in one ``reading``.

    Returns
    -------
    Claim
    """
    how = {"published": "if we infer repeats", "text": "as the text describes it"}[runs.reading.iloc[0]]
    return Claim(
        "Abstract",
        f"On MovieLens the filter hides 75% of liked films, {how}",
        published=abstract.printed,
        reproduced=f"{abstract.reproduced:.0f}%, from {runs.blind_spot[runs.step == 0].mean():.0f}%",
        rule="User 547's final blind spot is within 10 points, about two standard errors for a test set of "
        "100 liked films.",
        checks=[abs(abstract.reproduced - abstract.value) <= 10],
        evidence="The 75%",
    )


def sizes_are_close(cells: pd.DataFrame) -> Claim:
    """Judge the sizes of the effects in Table 18.

    Parameters
    ----------
    cells
        The rows of the users other than 547, from `SunTables.cells`.

    Returns
    -------
    Claim
    """
    sizes = compare_sizes(cells)
    close, larger = sizes.close, sizes.larger[cells["mode"] == "filter"]
    return Claim(
        "Table 18",
        "The sizes of the effects for the seven other users, with repeats",
        published=f"{len(cells)} effect sizes",
        reproduced=f"{close.sum()} within 0.5; {larger.sum()} of the filter's {len(larger)} are larger",
        rule="Each effect size is within 0.5 of the printed one, about two standard errors for 40 runs.",
        checks=list(close),
        evidence="Sizes in Table 18",
    )
