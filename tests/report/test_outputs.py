import csv

import pandas as pd
import pytest

from loopbias import report, stats
from loopbias.csvfile import write_csv
from loopbias.report import scorecard
from loopbias.report.outputs import table_html


def test_tables_are_whole_and_keep_text_as_text():
    html = table_html(pd.DataFrame({"<b>": ["<script>" + "x" * 200] * 100}))
    assert html.count("&lt;script&gt;" + "x" * 200) == 100
    assert "<b>" not in html


def test_tables_format_each_kind_of_value():
    row = {"a": 1234, "b": -0.001, "c": float("nan"), "d": True, "e": stats.Interval(1, 0, 2), "f": 3e-7}
    html = table_html(pd.DataFrame([row]), {"f": report.p_value})
    assert "</td><td>".join(["1,234", "0.00", "–", "yes", "1.00 (0.00 to 2.00)", "3.0e−7"]) in html


def test_csv_text_cannot_be_a_formula_and_numbers_stay_numbers(tmp_path):
    write_csv(pd.DataFrame({"=x": ["=1+1", "-A1", "@x", "-2.5", "ok"], "n": -1}), tmp_path / "t.csv")
    rows = list(csv.reader((tmp_path / "t.csv").read_text(encoding="utf-8").splitlines()))
    assert [row[0] for row in rows] == ["'=x", "'=1+1", "'-A1", "'@x", "-2.5", "ok"]
    assert rows[1][1] == "-1"


@pytest.mark.parametrize(
    ("comparable", "checks", "verdict"),
    [
        (True, [True, True], "reproduced"),
        (True, [True, False], "partly"),
        (True, [False], "not reproduced"),
        (True, [], "not comparable"),
        (False, [True], "not comparable"),
    ],
)
def test_verdicts_follow_the_checks(monkeypatch, comparable, checks, verdict):
    kept = {}
    monkeypatch.setattr(scorecard, "keep", kept.__setitem__)
    card = report.Scorecard("sun2020", comparable=comparable)
    card.add("Table 1", "A claim", published="1", reproduced="2", rule="A rule", checks=checks)
    card.show()
    assert kept["scorecard"].verdict.tolist() == [verdict]
