"""The stored rule for a field whose value stands in running text."""

from untemplate.schemas.fields import Strict


class ValueLook(Strict):
    """What the known values look like. Only spans of a sentence that look the same are scored."""

    longest: int = 0  # in tokens
    openings: tuple[str, ...] = ()  # the kinds of token that a value starts with
    closings: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()  # the punctuation that a value may hold between its words


class ProseRule(Strict):
    weights: dict[str, float]  # by feature, such as "before=died in"; a span's score is the sum for its features
    outline: ValueLook | None = None  # None when the field's type finds the spans
    calibration: tuple[float, float] = (1.0, 0.0)  # slope and offset, from a value's log-odds to its confidence
    support: int  # pages on which a known value was found
    confidence: float  # the expected share of right values
    contexts: tuple[str, ...] = ()  # the commonest wordings, such as "died in …", to show to people
