import pytest

from loopbias.beyond.specifications import curve, influence, run_specifications

CHOICES = {
    "Small": {"off": {"a": 0}, "on": {"a": 1}},
    "Large": {"up": {"b": 10}, "down": {"b": -10}, "flat": {"b": 0}},
}


def test_an_additive_outcome_is_taken_apart():
    results = run_specifications(CHOICES, lambda c, seed: {"y": c["a"] + c["b"] + seed}, [-1, 0, 1]).y
    table = curve(results)
    assert table.estimate.tolist() == [-10, -9, 0, 1, 10, 11]
    assert table.sign.tolist() == [-1, -1, 0, 0, 1, 1]
    assert (table.high - table.estimate).tolist() == pytest.approx([4.302653 / 3**0.5] * 6)
    ranked = influence(results)
    assert ranked.index.tolist() == ["Large", "Small"]
    assert ranked.loc["Large"].tolist() == ["up", "down", (20, 20, 20)]
