"""The project file's [guard] table: how much of the last good values one run may lose or change."""

from typing import Annotated

import pydantic

from untemplate.schemas.fields import Strict

# Records come and go, and texts are edited, but seldom more than this share of a site's between two runs.
USUAL_SHARE = 0.25
# A page or a place that is still there and gives nothing is a sign of a fault, so fewer of those are let through.
USUAL_BLANK_SHARE = 0.1
# Fewer records than this may be edits to the data, unless they are most of the site.
FEW = 3

Share = Annotated[float, pydantic.Field(ge=0, le=1, strict=True)]


class Guard(Strict):
    share: Share | None = None
    sites: dict[str, Share] = {}
    fields: dict[str, Share] = {}
    keep_runs: Annotated[int, pydantic.Field(ge=0, strict=True)] = 10  # earlier runs that `rollback` can return to

    def allowed(self, site: str | None = None, field: str | None = None, *, blank: bool = False) -> float:
        """The share for the field, or else for its records field, the site or the project."""
        name = field or ""
        given = self.fields.get(name), self.fields.get(name.partition(".")[0]), self.sites.get(site or ""), self.share
        return next((share for share in given if share is not None), USUAL_BLANK_SHARE if blank else USUAL_SHARE)


def fewest_to_tell(records: int) -> int:
    """How many of a site's records must be concerned before a share says anything."""
    return min(FEW, records // 2 + 1)
