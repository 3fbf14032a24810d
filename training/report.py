"""What cross-validation says: the F1 of the proposals that would be chosen, on subjects that were held out."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from training.derived import Scored
from training.manifest import GENERATED
from untemplate.engine.learn.choice import LEAST_SCORE
from untemplate.engine.learn.templates import LEAST_TOPIC
from untemplate.engine.learn.trials import SHORTLIST


def outcome(scored: Scored) -> float | None:
    """How good the choice is, from 0 to 1. None for a decision that does not count."""
    decision = scored.decision
    if decision.part == "topic":
        return float((scored.score >= LEAST_TOPIC) == decision.f1[0])
    if decision.part == "slots":  # each recorded slot stands for `weight` of them
        order = np.argsort(-scored.scores, kind="stable")
        return float(decision.f1[order[decision.weight[order].cumsum() <= SHORTLIST]].max(initial=0))
    if decision.part == "scopes":
        return float(decision.f1[scored.best]) if decision.is_wanted else None
    if decision.setting in ("discovery", "off-topic") or not decision.weight.any():
        return None
    if scored.score >= LEAST_SCORE:
        return float(decision.f1[scored.best])
    return 0.0 if decision.is_wanted else None


def show(scored: Sequence[Scored]) -> None:
    table = defaultdict(list)
    for own in scored:
        decision = own.decision
        if (found := outcome(own)) is not None:
            origin = "generated" if decision.subject.startswith(GENERATED) else "real"
            is_itemised = decision.part == "rules" and decision.case
            table[decision.part, decision.case if is_itemised else origin, decision.setting].append(
                (found, decision.f1.max())
            )
    print(f"{'With its subject held out':56} {'choices':>8} {'chosen':>8} {'best':>8}")
    for row, found in sorted(table.items()):
        chosen, best = map(fmean, zip(*found, strict=True))
        print(f"{' '.join(row):56} {len(found):8} {chosen:8.3f} {best:8.3f}")
