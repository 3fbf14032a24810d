"""Sites that look like copies. A copy's overlap with its original would pass for proof that little is missing."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.estimate.coverage.listings import Listings

# Fewer entities lie within another site by chance.
LEAST_ENTITIES = 10
# A copy is a little out of date, and extraction and matching miss a little.
NEARLY_ALL = 0.95
# A site with less than this share of the other sites' entities has no reason to hold nearly all of one's.
COMPREHENSIVE = 0.6


def find_originals(listings: Listings, values: pa.Table) -> dict[str, str]:
    """For each site that looks like a copy, the larger site that it copies, which is itself no copy."""
    originals: dict[int, int] = {}
    order = np.argsort(-listings.sizes, kind="stable").tolist()
    for place, site in enumerate(order):
        for larger in order[:place]:
            if (
                larger not in originals
                and _lies_oddly_within(listings, site, larger)
                and _same_values(values, listings.sites[site], listings.sites[larger])
            ):
                originals[site] = larger
                break
    return {listings.sites[site]: listings.sites[original] for site, original in sorted(originals.items())}


def _lies_oddly_within(listings: Listings, site: int, larger: int) -> bool:
    """Whether the larger site has nearly all of this one's entities, and not merely because it has everything."""
    shared = listings.shared
    if shared[site, larger] < max(NEARLY_ALL * shared[site, site], LEAST_ENTITIES):
        return False
    ours, theirs = listings.listed[[site, larger]].toarray()
    elsewhere = theirs[(ours == 0) & (listings.times > theirs)]
    is_partial = len(elsewhere) >= LEAST_ENTITIES and elsewhere.mean() < COMPREHENSIVE
    return bool(is_partial or shared[site, larger] >= NEARLY_ALL * shared[larger, larger])


def _same_values(values: pa.Table, site: str, other: str) -> bool:
    """Sites that gather their own data disagree now and then."""
    values = values.select(["site", "entity_id", "field", "normalized"])
    claims = values.filter(pc.field("site").isin([site, other]) & pc.field("normalized").is_valid())
    compared, agreed = (
        np.sum(claims.group_by(keys).aggregate([("site", "count_distinct")])["site_count_distinct"].to_numpy() == 2)
        for keys in (["entity_id", "field"], ["entity_id", "field", "normalized"])
    )
    return bool(agreed >= NEARLY_ALL * compared)
