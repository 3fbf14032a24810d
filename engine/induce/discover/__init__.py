"""Fields that no seed names. What is discovered becomes seeds, and rules are learned from them as from any others."""

from untemplate.engine.induce.discover.guess import guess_wrapper
from untemplate.engine.induce.discover.schema import Discovery, discover_fields
from untemplate.engine.induce.discover.suggest import learn_and_suggest

__all__ = ["Discovery", "discover_fields", "guess_wrapper", "learn_and_suggest"]
