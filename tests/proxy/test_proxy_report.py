import pytest

from loopbias import proxy, stats
from loopbias.report import Scorecard
from loopbias.report import proxy as shown

PUBLISHED = proxy.READINGS["published"].replace(n_steps=200)


def run(n_runs=10, **changes):
    return proxy.simulate(PUBLISHED.replace(**changes), n_runs=n_runs, seed=0)


def test_a_curves_interval_is_that_of_its_runs():
    result = run()
    assert shown.at(shown.curve(result), 10**6) == pytest.approx(stats.mean_interval(result.runs.true))
    assert shown.at(shown.curve(result, below=15)) == pytest.approx(
        stats.mean_interval(15 - result.runs.true)
    )
    assert shown.at(shown.curve(result, below=result), 7).sign == 0


@pytest.mark.parametrize(("n_steps", "rate"), [(1, 0), (5, 1), (10, 0.5)])
def test_the_late_rate_covers_the_last_fifth(n_steps, rate):
    # UCB reaches label 90 on every fifth list.
    assert shown.late_rate(run(user="until_satisfied", policy="ucb", n_steps=n_steps)) == pytest.approx(rate)


@pytest.mark.parametrize(
    ("changes", "series"),
    [
        ({}, "eps_greedy_clicks"),
        ({"user": "until_satisfied", "policy": "ucb"}, "ucb_clicks_on_liked_categories"),
        ({"user": "until_satisfied", "true_reward": "likes"}, "eps_greedy_likes"),
        ({"user": "hidden", "policy": "multinomial"}, "multinomial_theta_weighted_score"),
        ({"user": "hidden", "policy": "ucb"}, "ucb_clicks"),
    ],
)
def test_a_series_is_named_for_what_it_counts(changes, series):
    rows = shown.curve_rows("published", "1", run(**changes))
    assert rows.series.unique().tolist() == [series]
    assert rows.t.tolist() == list(range(1, 201))


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [({}, "reproduced"), ({"liked_category": 5}, "not reproduced"), ({"n_steps": 20}, "not comparable")],
)
def test_the_published_reading_meets_the_authors_values_and_others_do_not(changes, verdict):
    learner = run(100, user="until_satisfied", **changes)
    card = Scorecard("zobel2022", comparable=True)
    shown.beside_reported(card, {"4a": (learner, None)})
    assert card._rows[0]["verdict"] == verdict
