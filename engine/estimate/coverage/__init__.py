"""How much of the population the sites cover."""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from untemplate.engine.estimate.coverage.captures import MatchDoubts
from untemplate.engine.estimate.coverage.copies import find_originals
from untemplate.engine.estimate.coverage.listings import Listings, Row, curve_rows, overlap_rows, site_rows
from untemplate.schemas.arrow.coverage import TABLES

# Below about seven recaptures an estimate is badly biased, and below one in a hundred false matches could be all.
LEAST_SHARED, LEAST_SHARED_SHARE = 7, 0.01

# An interval whose ends are further apart than this factor says only that the total is large.
WIDEST_INTERVAL = 10

# From this coverage on, an estimate tells the user that the work is done. It may not while a site gives nothing.
NEARLY_ALL = 0.95
SILENT_SITES_NAMED = 5

_METHODS = {
    "petersen": "Assumes that the sites list entities independently of each other. The interval allows for doubtful "
    "matches. Two sites cannot show whether some entities are more popular; if so, more are missing.",
    "rasch": "Assumes that the sites list entities independently on the whole. The interval allows for doubtful "
    "matches, and for sites and entities that differ. What no site would list is left out.",
}


def estimate_coverage(
    members: pa.Table, values: pa.Table, near: pa.Table | None = None, sites: Sequence[str] = ()
) -> dict[str, pa.Table]:
    """All of TABLES, from the merge's MEMBERS and VALUES.

    `near` has the pairs of entities that may be one: left_entity_id, right_entity_id and probability.
    `sites` are all of the project's, with those that gave no record.
    """
    listings = Listings.of(members)
    originals = find_originals(listings, values)
    silent = sorted(set(sites) - set(listings.sites)) if listings.sites else []
    row: Row = {"observed": len(listings.times), "sites": len(listings.sites), "warning": _warning(originals, silent)}
    estimate = _estimate(listings.joined(originals) if originals else listings, members, near)
    if silent and estimate.get("coverage", 0) >= NEARLY_ALL:
        note = "The sites that gave records list nearly the same entities. That cannot show what the others list."
        estimate = {"method": "none", "lower": estimate["lower"], "note": note}
    row |= estimate
    nothing = [{"site": site, "entities": 0, "only_here": 0, "share_of_observed": 0.0} for site in silent]
    rows = {
        "coverage": [row],
        "site_coverage": site_rows(listings, row.get("estimated"), originals) + nothing,
        "site_overlap": overlap_rows(listings),
        "coverage_curve": curve_rows(listings),
    }
    return {name: pa.Table.from_pylist(rows[name], schema) for name, schema in TABLES.items()}


def _estimate(listings: Listings, members: pa.Table, near: pa.Table | None) -> Row:
    observed, shared = len(listings.times), int(np.sum(listings.times > 1))
    if not observed:
        return {"method": "none", "note": "No site gave a record."}
    if len(listings.sites) == 1:
        note = (
            "One site cannot show what it lacks. Add a second, independent site that lists some of the same entities."
        )
        return {"method": "none", "lower": observed, "note": note}
    needed = max(LEAST_SHARED, math.ceil(LEAST_SHARED_SHARE * observed))
    little_overlap = (
        f"The sites overlap too little to bound the total: {shared:,} of {observed:,} entities are on more than one, "
        f"and an estimate needs {needed:,}. The population is much larger than what was found, or the sites list "
        "different things."
    )
    if not shared:
        return {"method": "none", "lower": observed, "note": little_overlap}
    # SciPy's optimiser is slow to import, and a project of one site never needs it.
    from untemplate.engine.estimate.coverage.population import SITES_FOR_POPULARITY
    from untemplate.engine.estimate.coverage.total import estimate_total

    total = estimate_total(MatchDoubts(listings, members, near))
    lower, estimated, upper = (
        max(observed, each) for each in (math.floor(total.lower), round(total.estimated), math.ceil(total.upper))
    )
    if shared < needed:
        return {"method": "none", "lower": lower, "note": little_overlap}
    if upper > WIDEST_INTERVAL * lower:
        note = f"These sites cannot bound the total: it is at least {lower:,}, and may be many times that. Add a site."
        return {"method": "none", "lower": lower, "note": note}
    method = "rasch" if len(listings.sites) >= SITES_FOR_POPULARITY else "petersen"
    return {
        "estimated": estimated,
        "lower": lower,
        "upper": upper,
        "coverage": observed / estimated,
        "next_site_adds": round(min(total.next_site_finds, estimated - observed), 1),
        "method": method,
        "note": _METHODS[method],
    }


def _warning(originals: dict[str, str], silent: list[str]) -> str | None:
    sentences = [
        f'"{copy}" looks like a copy of "{original}", so the estimate counts them as one site.'
        for copy, original in originals.items()
    ]
    if silent:
        named = ", ".join(f'"{site}"' for site in silent[:SILENT_SITES_NAMED])
        more = f" and {len(silent) - SILENT_SITES_NAMED:,} more" if len(silent) > SILENT_SITES_NAMED else ""
        own = "it lists" if len(silent) == 1 else "they list"
        sentences.insert(0, f"{named}{more} gave no records, so coverage leaves out whatever only {own}.")
    return " ".join(sentences) or None
