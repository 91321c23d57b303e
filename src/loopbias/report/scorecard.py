"""A paper's claims with verdicts computed from the run."""

import pandas as pd

from loopbias.report.outputs import table
from loopbias.report.records import keep

VERDICTS = ("reproduced", "partly", "not reproduced", "not comparable")


class Scorecard:
    """The claims that one notebook tests.

    Parameters
    ----------
    paper
        ``sun2020``, ``zobel2022`` or ``smith2023``.
    comparable
        Whether this run is the paper's experiment. Another seed or more runs still are.
    """

    def __init__(self, paper: str, *, comparable: bool) -> None:
        self._paper = paper
        self._comparable = comparable
        self._rows: list[dict[str, str]] = []

    def add(
        self, source: str, claim: str, *, published: str, reproduced: str, rule: str, checks: list[bool]
    ) -> None:
        """Record a claim: *reproduced* if all `checks` hold, *partly* if some do.

        `rule` says in words what the checks are. With no checks the claim is *not comparable*.
        """
        if not (self._comparable and checks):
            verdict = "not comparable"
        else:
            verdict = "reproduced" if all(checks) else "partly" if any(checks) else "not reproduced"
        row = {"source": source, "claim": claim, "published": published, "reproduced": reproduced}
        self._rows.append({"paper": self._paper, **row, "verdict": verdict, "rule": rule})

    def show(self) -> None:
        """Show the verdicts and their rules, and keep them for the book's scorecard."""
        claims = pd.DataFrame(self._rows)
        caption = "The paper's claims against this run."
        if not self._comparable:
            caption += " The parameters differ from the paper's experiment, so no verdict is given."
        show_claims(claims, caption)
        keep("scorecard", claims)


def show_claims(claims: pd.DataFrame, caption: str) -> None:
    """Show rows of the scorecard and, folded, the rule behind each verdict."""
    named = claims.assign(claim=claims.claim + " (" + claims.source + ")")
    words = {"claim": "Claim", "published": "Published", "reproduced": "Ours", "verdict": "Verdict"}
    table(named[list(words)].rename(columns=words), caption)
    rules = named[["claim", "rule"]].set_axis(["Claim", "Reproduced when"], axis=1)
    table(rules, "The rule behind each verdict", folded=True)
