"""The keys of a site that set a field's rule by hand."""

from untemplate.schemas.fields import Strict


class PinOptions(Strict):
    pin: dict[str, str] = {}  # field -> CSS selector, optionally ending in ::attr(name)
