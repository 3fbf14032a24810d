"""Arrow schemas of the coverage stage."""

import pyarrow as pa

COVERAGE = pa.schema(
    [
        ("observed", pa.int64()),
        ("estimated", pa.int64()),  # null when the data cannot bound the total, as are upper and the two after it
        ("lower", pa.int64()),
        ("upper", pa.int64()),
        ("coverage", pa.float64()),
        ("next_site_adds", pa.float64()),
        ("sites", pa.int64()),
        ("method", pa.string()),  # "rasch"; "petersen" with two sites; "none" without an estimate
        ("note", pa.string()),  # what the estimate assumes, or why there is none
        ("warning", pa.string()),
    ]
)

SITE_COVERAGE = pa.schema(
    [
        ("site", pa.string()),
        ("entities", pa.int64()),
        ("only_here", pa.int64()),
        ("share_of_observed", pa.float64()),
        ("coverage", pa.float64()),
        ("copy_of", pa.string()),
    ]
)

SITE_OVERLAP = pa.schema(
    [
        ("site", pa.string()),
        ("other_site", pa.string()),
        ("shared", pa.int64()),
        ("share", pa.float64()),  # of the first site's entities
    ]
)

COVERAGE_CURVE = pa.schema(
    [
        ("sites", pa.int64()),
        ("site", pa.string()),  # the one added at this step: whichever adds most
        ("added", pa.int64()),
        ("entities", pa.int64()),
    ]
)

TABLES = {
    "coverage": COVERAGE,
    "site_coverage": SITE_COVERAGE,
    "site_overlap": SITE_OVERLAP,
    "coverage_curve": COVERAGE_CURVE,
}
