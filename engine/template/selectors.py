"""A selector as learning holds it: steps, which spell CSS or a path into data."""

from functools import lru_cache
from typing import NamedTuple

from untemplate.engine.template.markup import StepNaming


class SelectorStep(NamedTuple):
    css: str
    naming: StepNaming
    joint: str = ""  # to the step before it
    key: str = ""  # as a path into JSON spells it

    def after(self, joint: str) -> "SelectorStep":
        return _joined(self, joint)


@lru_cache(maxsize=1 << 14)
def _joined(step: SelectorStep, joint: str) -> SelectorStep:
    return SelectorStep(step.css, step.naming, joint, step.key)


Selector = tuple[SelectorStep, ...]


def as_css(selector: Selector) -> str:
    return "".join(step.joint + step.css for step in selector)


def as_path(selector: Selector) -> str:
    return "".join(("." if step.joint == " > " else "..") + step.key for step in selector)


@lru_cache(maxsize=1 << 14)
def frailty(selector: Selector) -> int:
    """Orders selectors that find the same on a sample: named before counted, and short before long."""
    is_adrift = len(selector) == 1 and selector[0].naming > StepNaming.CLASS
    own = sum(1 + step.naming for step in selector) + 2 * selector[-1].naming + 2 * StepNaming.GENERATED * is_adrift
    if selector[-1].key[:1] in ("", "["):
        return own
    # Data holds other records with the same keys. A path is safer for naming the very object that the key is in.
    return own + 2 * (len(selector) == 1) + sum(step.joint == " " for step in selector)
