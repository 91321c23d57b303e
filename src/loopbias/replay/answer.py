"""A replay's verdict, and its answer in plain words."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import pandas as pd

from loopbias.stats import Interval

Verdict = Literal["narrows", "narrow already", "no narrowing", "cannot tell"]
Finding = Callable[..., Interval]

EFFECT = "loop minus unsteered"
MIN_USERS = 20
MIN_FOUND, MAX_FOUND = 1, 95
FULL_COVERAGE, NOTICEABLE_GINI = 99, 0.01
NARROW_SHARE_OF_REACH, NARROW_OVERLAP = 0.1, 50

_LEADS = {
    "narrows": "Feedback narrows this model.",
    "narrow already": "This model was narrow already, and feedback adds nothing.",
    "no narrowing": "No narrowing: feedback does not shrink this model's reach.",
}


class Judgement(NamedTuple):
    """A verdict and, if it is "cannot tell", the reason and what to try."""

    verdict: Verdict
    why: str = ""
    mend: str = ""


def negligible(coverage: float) -> float:
    """Return the change in `coverage` below which it does not matter: a point, or a tenth if that is less."""
    return min(1, coverage / 10)


def judge(finding: Finding, setup: Any) -> Judgement:
    """Return the verdict. It rests on coverage: the sign of an effect on recall need not carry over."""
    effect, control = finding(EFFECT, "coverage"), finding("unsteered", "coverage").estimate
    found, least = finding("loop", "found").estimate, negligible(control)
    if setup.n_users < MIN_USERS:
        why = f"{setup.n_users} users are too few"
        return Judgement("cannot tell", why, f"Use a log with at least {MIN_USERS}, and better hundreds.")
    if effect.high < 0 and effect.low <= -least:
        return Judgement("narrows")
    if found > MAX_FOUND:
        why = "the rounds find nearly every like, so the loop and its control learn the same"
        return Judgement("cannot tell", why, "Lower --steps or --list-length.")
    if found < MIN_FOUND:
        why = "the lists got almost no clicks, so there was no feedback to learn from"
        return Judgement("cannot tell", why, "Raise --steps or --list-length, or try another recommender.")
    if control > FULL_COVERAGE and finding(EFFECT, "gini").low > NOTICEABLE_GINI:
        why = "nearly every item stays in someone's list, though feedback shares the places less equally"
        return Judgement("cannot tell", why, "Lower --top-k, for a stricter test.")
    if effect.low <= -least:
        return Judgement("cannot tell", "the splits disagree too much", "Raise --runs.")
    reach = min(100, 100 * setup.n_users * setup.top_k / setup.n_items)
    narrow = finding("frozen", "coverage").estimate < NARROW_SHARE_OF_REACH * reach
    narrow |= finding("frozen", "overlap").estimate > NARROW_OVERLAP
    widens = effect.low > least
    return Judgement("narrow already" if narrow and not widens else "no narrowing")


def _verdict(judgement: Judgement, finding: Finding, setup: Any) -> tuple[str, str]:
    frozen, loop, control = (finding(arm, "coverage").estimate for arm in ("frozen", "loop", "unsteered"))
    rounds = f"{setup.n_steps} rounds" if setup.n_steps > 1 else "1 round"
    text = (
        f"After {rounds} of learning from clicks on its own lists, its recommendations cover "
        f"{loop:.1f}% of the {setup.n_items:,} items. Given as many clicks that it did not choose, they "
        f"would cover {control:.1f}%. Before any feedback they covered {frozen:.1f}%."
    )
    if judgement.verdict == "cannot tell":
        return f"Cannot tell: {judgement.why}.", f"{judgement.mend} {text}"
    return _LEADS[judgement.verdict], text


def _dashboard(verdict: Verdict, finding: Finding) -> tuple[str, str]:
    loop, frozen = (finding(arm, "found").estimate for arm in ("loop", "frozen"))
    sign = finding("loop minus frozen", "found").sign
    clicks = {1: "rise", -1: "fall", 0: "do not clearly change"}[sign]
    text = (
        f"Clicks {clicks} with retraining: users find {loop:.0f}% of the likes that were there to find, "
        f"against {frozen:.0f}% if the model is never retrained."
    )
    if verdict != "narrows":
        return "A dashboard of clicks says nothing of reach.", text
    if sign < 0:
        return "A dashboard of clicks would show a loss, but not its cause.", text
    return "A dashboard of clicks would not show it.", text


def _skill(finding: Finding, setup: Any) -> tuple[str, str]:
    loop, popular = (finding(mode, "recall").estimate for mode in ("loop", "popularity"))
    start, end = (finding("loop minus popularity", "recall", step).sign for step in (0, None))
    leads = {1: "beats", -1: "does worse than", 0: "does not clearly beat"}
    text = (
        f"Its top {setup.top_k} ends up holding {loop:.1f}% of the likes that were kept from it (its "
        f"recall), against {popular:.1f}% for that list."
    )
    if end > 0 and start <= 0:
        text += " It did not beat that list at the start, so some of its early variety may be noise."
    elif min(start, end) < 0:
        text += " So some of its variety may be noise."
    return f"The model {leads[end]} a list of the most popular items.", text


def _remedy(remedies: pd.DataFrame) -> tuple[str, str]:
    helped = remedies[remedies.helped]
    if helped.empty:
        return "None of the remedies helped.", "None clearly widens the lists by an amount that matters."
    if (worthwhile := helped[helped.beats_frozen]).empty:
        return "No remedy is recommended.", "Those that widen the lists do no better than never retraining."
    best = min(worthwhile.itertuples(), key=lambda row: -row.found.estimate / row.coverage.estimate)
    clicks, recall = (
        f"{abs(change.estimate):.1f} points {'lower' if change.sign < 0 else 'higher'}"
        if change.sign
        else "not clearly different"
        for change in (best.found, best.recall)
    )
    return (
        f"The remedy that costs fewest clicks for its reach: {best.Index}.",
        f"It covers a further {best.coverage.estimate:.1f}% of the items. Clicks are {clicks}, and recall is "
        f"{recall}.",
    )


def paragraphs(
    judgement: Judgement, finding: Finding, setup: Any, remedies: pd.DataFrame
) -> list[tuple[str, str]]:
    """Return the answer: the first sentence of each paragraph, and the rest."""
    trust = (
        "Trust the sign more than the size.",
        "This is a simulation on a log, which holds only some of what people like. Where that could be "
        "checked, a replay understated the narrowing, and sometimes missed it.",
    )
    return [
        _verdict(judgement, finding, setup),
        _dashboard(judgement.verdict, finding),
        _skill(finding, setup),
        *([_remedy(remedies)] if len(remedies) else []),
        trust,
    ]
