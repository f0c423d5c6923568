"""Searches for a violated claim, steering towards the largest observed/bound, and keeps count."""

from collections import Counter
from dataclasses import dataclass, field

from hypothesis import given, settings, target


@dataclass
class Tally:
    runs: int = 0
    lively: int = 0
    could_fail: Counter = field(default_factory=Counter)

    def add(self, trace, report):
        """Count a run, and return its largest ratio for each claim."""
        self.runs += 1
        self.lively += trace is not None and len(trace.stages) >= 2 and _pseudo_labelled(report)
        decided = [row for row in report if row.status in {"holds", "violated", "unlucky"}]
        self.could_fail.update({row.id for row in decided if not row.vacuous})
        ratios = {}
        for row in decided:
            ratio = row.observed / row.bound if row.bound else 0.0
            ratios[row.id] = max(ratios.get(row.id, 0.0), ratio)
        return ratios


def _pseudo_labelled(report):
    return report["final-model"][0].status != "not-applicable"


def search(strategy, examples, tally=None):
    tally = tally or Tally()

    @settings(max_examples=examples)
    @given(strategy)
    def no_claim_is_violated(work):
        trace, report = work()
        assert report.ok, str(report)
        for claim_id, ratio in tally.add(trace, report).items():
            target(ratio, label=claim_id)

    no_claim_is_violated()
    return tally
