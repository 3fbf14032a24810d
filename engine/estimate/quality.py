"""Error rates and their intervals, from verdicts on the random sample."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from untemplate.schemas.review import QUALITY, Verdict

TAIL = 0.025  # on each side of a 95% interval


@dataclass
class Stratum:
    facts: int
    sampled: int = 0
    reviewed: int = 0
    wrong: int = 0


class Estimate(NamedTuple):
    error_rate: float | None
    lower: float | None
    upper: float | None
    covered: float


def _bound(strata: Sequence[Stratum], upper: bool) -> float:
    """Clopper and Pearson's bound for unequal weights: suppose that one more verdict, of the greatest weight, had
    gone the other way, and fit a beta distribution to the weighted mean."""
    from scipy.special import betaincinv  # slow to import

    weights = [(s.facts / s.reviewed, s.wrong, s.reviewed - s.wrong) for s in strata]
    weights.append((max(weight for weight, _, _ in weights), int(upper), int(not upper)))
    total = sum(weight * (wrong + right) for weight, wrong, right in weights)
    if not any(wrong for _, wrong, _ in weights) or not any(right for _, _, right in weights):
        return float(upper)
    mean = sum(weight * wrong for weight, wrong, _ in weights) / total
    variance = sum(weight**2 * (wrong * (1 - mean) ** 2 + right * mean**2) for weight, wrong, right in weights)
    size = mean * (1 - mean) * total**2 / variance
    return float(betaincinv(mean * size, (1 - mean) * size, 1 - TAIL if upper else TAIL))


def estimate(strata: Sequence[Stratum]) -> Estimate:
    """The share of wrong facts, each stratum weighted by its size.

    The rate is that of the strata with a verdict. The interval is for all: it lets the others be anything.
    """
    seen = [stratum for stratum in strata if stratum.reviewed]
    if not seen:
        return Estimate(None, None, None, 0.0)
    facts = sum(s.facts for s in seen)
    rate = sum(s.facts * s.wrong / s.reviewed for s in seen) / facts
    # Reviewed facts are known, not estimated: the interval closes as a stratum is reviewed in full.
    unknown = math.sqrt(
        sum(s.facts * (s.facts - s.reviewed) / s.reviewed for s in seen) / sum(s.facts**2 / s.reviewed for s in seen)
    )
    lower = max(rate - unknown * max(rate - _bound(seen, upper=False), 0), sum(s.wrong for s in seen) / facts)
    upper = rate + unknown * max(_bound(seen, upper=True) - rate, 0)
    upper = min(upper, 1 - sum(s.reviewed - s.wrong for s in seen) / facts)
    covered = facts / sum(s.facts for s in strata)
    return Estimate(rate, min(lower * covered, rate), max(upper * covered + (1 - covered), rate), covered)


def quality(sample: pa.Table, verdicts: Mapping[str, Verdict]) -> pa.Table:
    """QUALITY: overall, then by site, by field, and by both. Only a verdict on an item of this sample counts."""
    strata: dict[tuple[str, str], Stratum] = {}
    for row in sample.select(["item_id", "site", "field", "population"]).to_pylist():
        stratum = strata.setdefault((row["site"], row["field"]), Stratum(row["population"]))
        stratum.sampled += 1
        if verdict := verdicts.get(row["item_id"]):
            stratum.reviewed += 1
            stratum.wrong += verdict.answer == "wrong"
    groups: dict[tuple[str | None, str | None], list[Stratum]] = defaultdict(list, {(None, None): []})
    for (site, field), stratum in strata.items():
        for group in ((None, None), (site, None), (None, field), (site, field)):
            groups[group].append(stratum)
    rows = [
        {"site": site, "field": field}
        | {count: sum(getattr(s, count) for s in members) for count in ("facts", "sampled", "reviewed", "wrong")}
        | estimate(members)._asdict()
        for (site, field), members in groups.items()
    ]
    rows.sort(key=lambda r: (r["field"] is not None, r["site"] is not None, r["site"] or "", r["field"] or ""))
    return pa.Table.from_pylist(rows, QUALITY)
