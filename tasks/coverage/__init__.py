"""How much of the population the sites cover."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.coverage import TABLES


def estimate_coverage(members: pa.Table, values: pa.Table) -> dict[str, pa.Table]:
    pairs = members.group_by(["entity_id", "site"]).aggregate([])
    seen = np.bincount(pc.value_counts(pairs["entity_id"]).field("counts").to_numpy(), minlength=3)
    sites, observed = len(pc.unique(members["site"])), int(seen.sum())
    row = {"observed": observed, "sites": sites, "method": "none", "note": "The sites do not overlap."}
    if seen[2]:
        estimated = observed + round((sites - 1) / sites * seen[1] ** 2 / (2 * seen[2]))
        row |= {"estimated": estimated, "method": "chao", "note": "Assumes that the sites are independent."}
    return {name: pa.Table.from_pylist([row] if name == "coverage" else [], schema) for name, schema in TABLES.items()}
