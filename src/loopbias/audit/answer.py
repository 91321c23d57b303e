"""An audit's result in plain words. No text of the user's goes into it, so it is safe as Markdown."""

from typing import TYPE_CHECKING

from loopbias.stats import Interval

if TYPE_CHECKING:
    from loopbias.audit.result import Audit

Paragraph = tuple[str, str]

REMEDY_NAMES = {
    "exploration": "Exploration",
    "proportional": "Proportional sampling",
    "weighting": "Exploration with weighting",
    "no repeats": "No repeats",
}


def _points(interval: Interval) -> str:
    estimate, low, high = (f"{value:+.1f}".replace("-", "−") for value in interval)
    return f"{estimate} points (95% interval {low} to {high})"


def _cannot_tell(audit: "Audit") -> list[Paragraph]:
    return [
        (
            "This audit cannot tell what the loop would hide.",
            "The model does not clearly tell liked items from disliked ones: its AUC is "
            f"{audit.finding('auc'):.2f}, where 0.5 is guessing. Either the features say little about "
            "taste, or there are too few ratings to show that they do.",
        ),
        (
            "So no hidden items are named.",
            "The loop changes what even a guessing model hides, and that says nothing about anyone's "
            "taste. Try more ratings, more users, other features or another model.",
        ),
    ]


def _effect(audit: "Audit") -> Paragraph:
    lead = {
        "hides more": "The loop would hide more liked items than random selection does.",
        "hides less": "The loop would hide fewer liked items than random selection does.",
        "no clear effect": "The loop has no clear effect on how many liked items are hidden.",
    }[audit.verdict]
    before, after, control = (audit.finding(name).estimate for name in ("before", "after", "control"))
    the = "The" if len(audit.users) == 1 else f"On average over {len(audit.users):,} users, the"
    text = (
        f"{the} model starts by taking {before:.0f}% of liked items for dislikes. "
        f"After learning from its own recommendations it hides {after:.0f}%, against {control:.0f}% after "
        f"as many random items: a difference of {_points(audit.finding('added'))}."
    )
    return lead, text


def _trust(audit: "Audit") -> Paragraph:
    auc, added, shuffled = (audit.finding(name) for name in ("auc", "added", "shuffled_added"))
    grade = "weak" if auc.estimate < 0.6 else "moderate" if auc.estimate < 0.75 else "good"
    lead = f"The model has {grade} skill"
    text = f"Its AUC is {auc:.2f}, where 0.5 is guessing and 1 is perfect."
    if not added.sign:
        return f"{lead}.", text
    text += f" With the likes shuffled, which leaves no taste to learn, the loop adds {_points(shuffled)}."
    if audit.finding("beyond_shuffled").sign == added.sign:
        return f"{lead}, and the effect clearly depends on people's real tastes.", text
    does = "does as much" if shuffled.estimate * added.sign >= abs(added.estimate) else "may do as much"
    return f"{lead}, but the loop {does} when there is nothing to learn.", (
        f"{text} So the effect may come from how the loop trains this model, whatever a person's taste."
    )


def _notice(audit: "Audit") -> Paragraph:
    hits, control, predicted = (
        audit.finding(name).estimate for name in ("hit_rate", "control_hit_rate", "predicted_hit_rate")
    )
    gain = audit.finding("hit_rate_gain").sign
    # Nobody would notice a gap of under a point, however sure it is.
    error = audit.finding("hit_rate_error").sign * (abs(predicted - hits) >= 1)
    lead = {
        1: "From the inside, the system would look like a success.",
        0: "From the inside, the system would not clearly beat random selection.",
        -1: "From the inside, the system would look worse than random selection.",
    }[gain]
    clue = {
        1: "so it could see that it is overconfident, but not what it hides",
        0: "a gap too small or too uncertain to raise an alarm",
        -1: "so it would seem to do better than it expected",
    }[error]
    return lead, (
        f"Of the items that it shows, {hits:.0f}% are liked, against {control:.0f}% at random. "
        f"It predicted {predicted:.0f}%, {clue}."
    )


def remedy(audit: "Audit") -> Paragraph:
    """Return which remedy helped most, or that none did."""
    tried, helped = audit.remedies, audit.remedies[audit.remedies.helped]
    if audit.verdict == "cannot tell":
        return "The remedies cannot be judged.", "That needs a model with skill."
    if helped.empty:
        best = tried.loc[tried.blind_spot_change.idxmin()]
        change = Interval(best.blind_spot_change, best.blind_spot_low, best.blind_spot_high)
        return f"None of the {len(tried)} remedies clearly helped.", (
            f"The best of them, {REMEDY_NAMES[best.remedy].lower()}, changes the share hidden by "
            f"{change:+.1f} points, with the interval widened to allow for having tried several."
        )
    best = helped.loc[helped.blind_spot_change.idxmin()]
    if best.hit_rate_low <= 0 <= best.hit_rate_high:
        cost = "with no clear change in how many shown items are liked"
    else:
        moved = "lowers" if best.hit_rate_change < 0 else "raises"
        cost = (
            f"and {moved} the share of shown items that are liked by {abs(best.hit_rate_change):.1f} points"
        )
    share = "All" if len(helped) == len(tried) else f"{len(helped)} of the"
    return f"{share} {len(tried)} remedies helped.".replace("All 2", "Both"), (
        f"{REMEDY_NAMES[best.remedy]}{' does most: it' * (len(helped) > 1)} cuts the share hidden by "
        f"{-best.blind_spot_change:.1f} points, {cost}."
    )


def paragraphs(audit: "Audit") -> list[Paragraph]:
    """Return the answer as paragraphs, each a lead sentence and its support."""
    if audit.verdict == "cannot tell":
        return _cannot_tell(audit)
    return [_effect(audit), _trust(audit), _notice(audit), remedy(audit)]
