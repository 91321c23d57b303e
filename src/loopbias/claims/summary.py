"""The front page's account of each paper: its finding, and what a hurried reader must not miss."""

from collections.abc import Callable

import pandas as pd

from loopbias.report.words import direction, listing

__all__ = ["story"]

Recall = Callable[[str], pd.DataFrame]


def _sun(recall: Recall, end: pd.Series) -> str:
    headline, shuffled = recall("headline").groupby("series").estimate, recall("shuffled")
    added = (headline.last() - headline.first())[["With repeats", "No repeats"]]
    by_classifier = recall("classifiers").query("Repeats == 'allowed'").set_index("Classifier").estimate
    # Each is said only if its control takes away, or leaves, at least half of the effect.
    half, means = added["With repeats"] / 2, shuffled.groupby("likes").mean(numeric_only=True)
    needs = {
        "a naive Bayes model": by_classifier.drop("Naive Bayes").max() < by_classifier["Naive Bayes"] / 2,
        "a top-item filter that may repeat a film": added["No repeats"] < half,
    }
    catches = {
        f"An effect that large needs {listing(need for need in needs if needs[need])}.": any(needs.values()),
        "It does not need real tastes: it appears with shuffled likes too.": (
            (means.blind_spot - means.blind_spot_before)["shuffled"] > half
        ),
        "Most of it is scores sliding down together, which changes no top-ten list.": (
            (means.missed - means.missed_before)["real"] < half
        ),
    }
    return (
        f"Ours ends up hiding **{end['With repeats']:.0f}%** of the films that a person likes, where Sun, "
        "Nasraoui and Shafto report 75%. "
        + " ".join(catch for catch in catches if catches[catch] and half > 0)
    )


def _zobel(recall: Recall, end: pd.Series) -> str:
    others = recall("list_order").query("order != 'label'")
    words = (
        f"As Zobel, Vázquez-Abad and Lin describe, ours scores itself {end['Believed']:.0f}% while it "
        f"satisfies its user **{end['True']:.0f}%** of the time."
    )
    if (others.low > others.random).all():
        words += (
            " That needs lists ordered by label: in any other order that we tried, it beats random lists."
        )
    return words


def _smith(recall: Recall, end: pd.Series) -> str:
    peak = recall("headline").groupby("series").estimate.max()
    lowered = recall("privilege").query("reading == 'unit_features' and landscape == 'pooled'")
    lowered = lowered[lowered.claim.astype(str) == "6"].iloc[0]
    sign = lowered.estimate * (abs(lowered.estimate) > lowered.half_width)
    effect = direction(sign, "lower it to the end", "raise it by the end", "have no clear final effect")
    words = (
        f"In our run, privilege gets up to **{peak['No mentors']:.0f}%** of the credit, where an equal "
        "share is a quarter. Smith, Heuschkel, Keplinger and Wu report that mentors reduce this. In the "
        f"reading of their model that a co-author's code favours, mentors {effect}, on average."
    )
    if peak["As printed"] < 26:
        words += " As the paper prints the model, privilege gains under one point."
    return words


def story(paper: str, recall: Recall) -> str:
    """Say what our run of one paper found, and what that depends on.

    Parameters
    ----------
    paper
        ``sun2020``, ``zobel2022`` or ``smith2023``.
    recall
        Gives a table that the chapters keep, by its name, as `loopbias.report.recall` does.

    Returns
    -------
    str
        Markdown. A caveat is there only if the run bears it out.
    """
    end = recall("headline").groupby("series").estimate.last()
    return {"sun2020": _sun, "zobel2022": _zobel, "smith2023": _smith}[paper](recall, end).strip()
