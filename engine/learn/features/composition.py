"""Features of composition: how a rule makes its value, where it does not take one text as it stands."""

from untemplate.engine.learn.features.feature import Feature
from untemplate.schemas.wrapper import Locator

COMPOSITION: list[Feature[Locator]] = [
    Feature("composition: parts", lambda locator: len(locator.parts)),
    Feature("composition: parts outside the row", lambda own: sum(part.above or part.shared for part in own.parts)),
    Feature("composition: appended texts", lambda locator: len(locator.append)),
    Feature("composition: scaled", lambda locator: locator.scale is not None),
    Feature("composition: only in markup", lambda locator: bool(locator.count or locator.map)),
]
