"""The project file's [guard] table, and every threshold of the guard."""

from typing import Annotated

import pyarrow as pa
import pydantic

from untemplate.schemas.arrow.pages import MOMENT
from untemplate.schemas.fields import Strict

# Records come and go, and texts are edited, but seldom more than this share of a site's.
USUAL_SHARE = 0.25
# A value that vanishes without a word from a page that is still there is a sign of a fault, so fewer are let through.
USUAL_BLANK_SHARE = 0.1
# What fewer records than this have in common may be chance. A value that fewer have tells which record is meant.
FEW = 3
# Few sales go deeper than 80%, and a slipped decimal point goes further.
JUMP = 5

Share = Annotated[float, pydantic.Field(ge=0, le=1, strict=True)]

HOLDS = pa.schema(
    [
        ("record_id", pa.int64()),
        ("field", pa.string()),  # empty for the whole record
        ("kind", pa.string()),  # of the symptom, or "waiting" if it is only held beside others
        ("refused", pa.string()),  # what was read in place of the last good values
        ("since", MOMENT),
    ]
)
"""What is held on one site."""

NEWCOMERS = pa.schema([("record_id", pa.int64())])
"""The records that have arrived since a site's trouble began."""


class Guard(Strict):
    share: Share | None = None
    sites: dict[str, Share] = {}
    fields: dict[str, Share] = {}
    keep_runs: Annotated[int, pydantic.Field(ge=0, strict=True)] = 10  # earlier runs that `rollback` can return to
    stale_days: Annotated[float, pydantic.Field(gt=0)] = 30  # after which a hold ends by itself

    def allowed(self, site: str | None = None, field: str | None = None, *, blank: bool = False) -> float:
        """The share for the field, or else for its records field, the site or the project."""
        name = field or ""
        given = self.fields.get(name), self.fields.get(name.partition(".")[0]), self.sites.get(site or ""), self.share
        return next((share for share in given if share is not None), USUAL_BLANK_SHARE if blank else USUAL_SHARE)


def is_most(count: float, of: float) -> bool:
    return count > of / 2


def is_nearly_all(count: float, of: float) -> bool:
    return count > 0 and count >= (1 - USUAL_BLANK_SHARE) * of


def fewest_to_tell(records: int) -> int:
    """How many of a site's records must be concerned before a share says anything: a few, or else most."""
    return min(FEW, records // 2 + 1)
