"""What the notebooks of Part II share: curves with intervals, and the authors' values beside ours."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy
from matplotlib.axes import Axes

from loopbias.paths import DATA
from loopbias.proxy import Result
from loopbias.proxy.state import Score, rules_for
from loopbias.report.outputs import table
from loopbias.report.scorecard import Scorecard
from loopbias.report.style import COLOURS, PALETTE, band
from loopbias.stats import Interval

POLICY_NAMES = {
    "epsilon_greedy": "ε-greedy",
    "ucb": "UCB",
    "multinomial": "Multinomial",
    "random_with_replacement": "Random",
    "random_without_replacement": "Random",
}
POLICY_COLOURS = {
    "epsilon_greedy": PALETTE["blue"],
    "ucb": PALETTE["green"],
    "multinomial": PALETTE["orange"],
    "random_with_replacement": COLOURS["random"],
    "random_without_replacement": COLOURS["random"],
}
READING_NAMES = {"text": "As described", "published": "As published"}


def curve(result: Result, reward: str = "true", *, below: Result | float | None = None) -> pd.DataFrame:
    """Return a mean rate and its 95% limits at each step or, with `below`, its shortfall from that rate.

    Two results are treated as independent samples.
    """
    mean, error = result.curves[reward], result.curves[f"{reward}_se"]
    if isinstance(below, Result):
        mean, error = below.curves[reward] - mean, np.hypot(error, below.curves[f"{reward}_se"])
    elif below is not None:
        mean = below - mean
    half_width = error * scipy.special.stdtrit(len(result.runs) - 1, 0.975)
    # Rounded, so that a difference of nothing has no sign.
    return pd.DataFrame({"mean": mean, "low": mean - half_width, "high": mean + half_width}).round(10) + 0.0


def at(rates: pd.DataFrame, t: int | None = None) -> Interval:
    """Return a `curve` at step `t`, or at its end if that comes first."""
    return Interval(*rates.loc[:t].iloc[-1])


def milestones(n_steps: int, *steps: int) -> list[int]:
    """Return those of `steps` that a run reaches, and its last step."""
    return [*(t for t in steps if t < n_steps), n_steps]


def late_rate(result: Result, reward: str = "true") -> float:
    """Return the mean reward per step over the last fifth of the run, which shows where a rate is going."""
    totals = pd.concat([pd.Series({0: 0.0}), result.curves[reward] * result.curves.index])
    late = totals.loc[totals.loc[: int(0.8 * totals.index[-1])].index[-1] :]
    return float((late.iloc[-1] - late.iloc[0]) / (late.index[-1] - late.index[0]))


def draw(axes: Axes, rates: pd.DataFrame, **line: Any) -> None:
    """Draw a `curve` with its band, on a logarithmic axis of steps. Options go to ``plot``."""
    steps = np.geomspace(rates.index[0], rates.index[-1], 400).round()
    shown = rates.iloc[np.unique(rates.index.searchsorted(steps))]
    band(axes, shown.index, shown["mean"], shown.low, shown.high, **line)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.minorticks_off()


def curve_rows(reading: str, figure: str, result: Result, reward: str = "true") -> pd.DataFrame:
    """Return one series of ``proxy_curves.csv``, named for its policy and for what it counts."""
    settings = result.settings
    true_name = {
        Score.likes: "likes" if settings.user == "until_satisfied" else "clicks",
        Score.liked_category_clicks: "clicks_on_liked_categories",
        Score.weighted: "theta_weighted_score",
    }[Score(rules_for(settings).score)]
    counted = {"believed": "believed", "true": true_name, "expected": "expected_likes"}[reward]
    series = f"{settings.policy.replace('epsilon', 'eps')}_{counted}"
    values = {"mean": result.curves[reward], "se": result.curves[f"{reward}_se"]}
    rows = pd.DataFrame({"reading": reading, "figure": figure, "series": series, **values})
    return rows.round(6).reset_index()[["reading", "figure", "series", "t", "mean", "se"]]


def beside_reported(card: Scorecard, figures: Mapping[str, tuple[Result, Result | None]]) -> None:
    """Show the authors' values beside ours, and add their agreement to `card`.

    `figures` gives, for each of the paper's figures, the learner's result and the random baseline's.
    """
    reported = pd.read_csv(DATA / "zobel2022_reported.csv", dtype={"figure": str}, na_filter=False)
    reported = reported[reported.figure.isin(list(figures))]
    rows, checks = [], []
    for figure, t, reward, value, note in reported.itertuples(index=False):
        result = figures[figure][reward == "random"]
        column, ours = "believed" if reward == "believed" else "true", None
        if result is not None and t in result.curves.index:
            ours = at(curve(result, column), t)
            # The authors' mean of 100 runs has a standard error too.
            error = result.curves[f"{column}_se"][t] * np.sqrt(1 + len(result.runs) / 100)
            checks.append(bool(round(abs(ours.estimate - value), 9) <= 0.01 + 3 * error))
        note = f"({note})" if note else ""
        rows.append(
            [figure, t, reward.capitalize(), f"{value:.2f} {note}".strip(), ours, ours and checks[-1]]
        )
    columns = ["Figure", "Step", "Rate", "Authors", "Ours (95% interval)", "Agrees"]
    table(
        pd.DataFrame(rows, columns=columns),
        "The values that the authors report with their code, beside ours in the published reading.",
        formats={"Ours (95% interval)": ".3f"},
        folded=len(rows) > 8,
    )
    card.add(
        f"Figs {', '.join(figures)}",
        "The values that the authors report for these figures",
        published=f"{len(rows)} values",
        reproduced=f"{sum(checks)} of {len(checks)} agree",
        rule="Each is within three combined standard errors of ours, plus 0.01 for its last printed digit.",
        checks=checks,
    )
