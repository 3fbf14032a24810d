"""Features of the field that is asked for. They tell the model which other evidence to heed."""

from untemplate.engine.learn.features.feature import Feature
from untemplate.engine.learn.seeds.meaning import KINDS
from untemplate.engine.learn.seeds.profiles import FieldProfile

_TYPES = {"text": 0, "id": 1, "url": 2, "phone": 3, "date": 4, "datetime": 4, "money": 6}
_OTHER_TYPE = 5
# More known records than this make a field's likeness no surer.
AMPLE_RECORDS = 20


def _of_kind(kind: str) -> Feature[FieldProfile]:
    return Feature(f"field: is a {kind}", lambda profile: profile.kind == kind)


FIELD: list[Feature[FieldProfile]] = [
    Feature("field: type", lambda profile: _TYPES.get(profile.field.type, _OTHER_TYPE)),
    Feature("field: many", lambda profile: profile.field.many),
    Feature("field: core", lambda profile: profile.is_core),
    Feature("field: of a child", lambda profile: profile.is_child),
    *map(_of_kind, KINDS),
]

KNOWN_FIELD: list[Feature[FieldProfile]] = [
    Feature("field: known records", lambda profile: min(len(profile.records), AMPLE_RECORDS)),
    Feature("field: known length", lambda profile: profile.shape.log_length),
    Feature("field: known variety", lambda profile: profile.variety),
    Feature("field: known unevenness", lambda profile: profile.unevenness),
    Feature("field: known familiarity", lambda profile: profile.familiarity),
]
