"""The figures and sentences that Part I's chapters share."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from loopbias import stats
from loopbias.report.outputs import figure
from loopbias.report.style import COLOURS, band, panels
from loopbias.report.words import direction, listing, number

MODES = {
    "filter": "Filtering",
    "active": "Active learning",
    "random": "Random selection",
    "committee": "Query by committee",
    "density": "Density weighting",
}
METRICS = {
    "boundary": "boundary",
    "blind_spot": "blind spot",
    "blind_spot_class1": "blind spot",
    "blind_spot_all": "all-classes blind spot",
    "gini": "Gini coefficient",
    "labels_changed": "labels changed",
}
AXES = {
    "boundary": "Test items predicted liked",
    "blind_spot": "Liked items hidden (%)",
    "blind_spot_class1": "Liked items hidden (count)",
    "blind_spot_all": "Items hidden (count)",
    "gini": "Gini coefficient",
    "labels_changed": "Test items that changed label",
}


def shift_words(sign: int) -> str:
    """Return the scorecard's words for a significant rise (1), a fall (−1) or neither (0)."""
    return direction(sign, "up", "down", "no clear change")


def digits(metric: str) -> str:
    """Return the format that shows a change in `metric`."""
    return ".3f" if metric == "gini" else ".1f"


def change(test: Any) -> stats.Interval:
    """Return the change in one row of `before_and_after`."""
    return stats.Interval(test.change, test.ci_low, test.ci_high)


def changes(runs: pd.DataFrame, metric: str) -> pd.Series:
    """Return each run's last value of `metric` less its first, for one mode and condition."""
    by_run = runs.groupby("run")[metric]
    return by_run.last() - by_run.first()


def effects(tests: pd.DataFrame, metric: str) -> str:
    """Say what each mode does to `metric`: "filtering raises it by 1.0 (0.5 to 1.5), ..."."""
    phrases = []
    for test in tests[tests.metric == metric].itertuples():
        interval, spec = change(test), digits(metric)
        fall = stats.Interval(-interval.estimate, -interval.high, -interval.low)
        low, high = (number(limit, f"+{spec}") for limit in interval[1:])
        does = direction(
            interval.sign,
            f"raises it by {interval:{spec}}",
            f"lowers it by {fall:{spec}}",
            f"makes no clear change ({low} to {high})",
        )
        phrases.append(f"{MODES[test.mode].lower()} {does}")
    return listing(phrases)


def draw_steps(axes: Axes, runs: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Draw each mode's mean of `metric` at every step with its 95% band; return a few of the means."""
    means = {}
    for mode, group in runs.groupby("mode", sort=False):
        curve = pd.DataFrame([stats.mean_interval(values) for _, values in group.groupby("step")[metric]])
        band(axes, curve.index, curve.estimate, curve.low, curve.high, color=COLOURS[mode], label=MODES[mode])
        means[MODES[mode]] = curve.estimate
    axes.set(xlabel="Step", ylabel=AXES[metric])
    table = pd.DataFrame(means).rename_axis("Step")
    return table.iloc[:: max((len(table) - 1) // 4, 1)]


def draw_boxes(axes: Axes, runs: pd.DataFrame, metric: str, group: str) -> pd.DataFrame:
    """Draw a box of `metric` for each mode and each value of the column `group`; return the quartiles."""
    import seaborn as sns

    named = runs.assign(Mode=runs["mode"].map(MODES))
    palette = {name: COLOURS[mode] for mode, name in MODES.items()}
    boxes = {"fill": False, "gap": 0.25, "fliersize": 3, "linewidth": 1.4}
    sns.boxplot(named, x=group, y=metric, hue="Mode", palette=palette, ax=axes, **boxes)
    axes.set(ylabel=AXES[metric])
    axes.legend(title=None)
    quartiles = (
        named.groupby([group, "Mode"], sort=False)[metric].quantile([0.25, 0.5, 0.75]).unstack(sort=False)
    )
    return quartiles.set_axis(["Lower quartile", "Median", "Upper quartile"], axis=1)


def ends_figure(runs: pd.DataFrame, tests: pd.DataFrame, metric: str, source: str) -> None:
    """Show box plots of `metric` before and after the loop, as the paper's figure `source` does."""
    ends = runs[runs.step.isin([0, runs.step.max()])]
    drawing, axes = panels(height=2.9)
    when = ends.step.map(lambda step: f"After {step} steps" if step else "Before the loop")
    numbers = draw_boxes(axes, ends.assign(Time=when), metric, "Time")
    unit = "" if metric == "gini" else ", in items,"
    axes.set(xlabel="")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure(
        drawing,
        f"The {METRICS[metric]}{unit} over {runs.run.nunique()} runs ({source} of the paper): "
        f"{effects(tests, metric)}.",
        alt=f"Box plots of the {METRICS[metric]} before and after the loop, for each way of selecting items.",
        numbers=numbers,
        formats=digits(metric),
    )
