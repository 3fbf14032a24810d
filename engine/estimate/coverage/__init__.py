"""How much of the population the sites cover."""

import math

import numpy as np
import pyarrow as pa

from untemplate.engine.estimate.coverage.copies import find_originals
from untemplate.engine.estimate.coverage.listings import Listings, Row, curve_rows, overlap_rows, site_rows
from untemplate.schemas.coverage import TABLES

# Below about seven recaptures an estimate is badly biased, and below one in a hundred false matches could be all.
LEAST_SHARED, LEAST_SHARED_SHARE = 7, 0.01

_ASSUMED = "Assumes that the sites list entities independently of each other and that records were matched correctly."
_METHODS = {
    "petersen": f"{_ASSUMED} Two sites cannot show whether some entities are more popular; if so, more are missing.",
    "rasch": f"{_ASSUMED} Site size and entity popularity may vary. What no site would list is left out.",
}


def estimate_coverage(members: pa.Table, values: pa.Table) -> dict[str, pa.Table]:
    """All of TABLES, from the merge's MEMBERS and VALUES."""
    listings = Listings.of(members)
    originals = find_originals(listings, values)
    row: Row = {"observed": len(listings.times), "sites": len(listings.sites), "warning": _warning(originals)}
    row |= _estimate(listings.joined(originals) if originals else listings)
    rows = {
        "coverage": [row],
        "site_coverage": site_rows(listings, row.get("estimated"), originals),
        "site_overlap": overlap_rows(listings),
        "coverage_curve": curve_rows(listings),
    }
    return {name: pa.Table.from_pylist(rows[name], schema) for name, schema in TABLES.items()}


def _estimate(listings: Listings) -> Row:
    if reason := _why_none(listings):
        return {"method": "none", "note": reason}
    # SciPy's optimiser is slow to import, and a project of one site never needs it.
    from untemplate.engine.estimate.coverage.population import SITES_FOR_POPULARITY, estimate_unseen

    observed, sites = len(listings.times), len(listings.sites)
    counts = (listings.sizes, listings.only_here, np.bincount(listings.times, minlength=sites + 1))
    unseen = estimate_unseen(*(count.astype(float) for count in counts))
    estimated = observed + round(unseen.estimated)
    method = "rasch" if sites >= SITES_FOR_POPULARITY else "petersen"
    return {
        "estimated": estimated,
        "lower": observed + math.floor(unseen.lower),
        "upper": observed + math.ceil(unseen.upper),
        "coverage": observed / estimated,
        "next_site_adds": round(unseen.next_site_finds, 1),
        "method": method,
        "note": _METHODS[method],
    }


def _why_none(listings: Listings) -> str | None:
    observed, shared = len(listings.times), int(np.sum(listings.times > 1))
    if not observed:
        return "No site gave a record."
    if len(listings.sites) == 1:
        return (
            "One site cannot show what it lacks. Add a second, independent site that lists some of the same entities."
        )
    needed = max(LEAST_SHARED, math.ceil(LEAST_SHARED_SHARE * observed))
    if shared < needed:
        return (
            f"The sites overlap too little: {shared:,} of {observed:,} entities are on more than one, and an estimate "
            f"needs {needed:,}. The population is much larger than what was found, or the sites list different things."
        )
    return None


def _warning(originals: dict[str, str]) -> str | None:
    sentences = [
        f'"{copy}" looks like a copy of "{original}", so the estimate counts them as one site.'
        for copy, original in originals.items()
    ]
    return " ".join(sentences) or None
