"""Learn a site's wrapper: propose widely, describe with named features, score once, choose, abstain."""

from untemplate.engine.learn.discovery import Discovery, discover_fields
from untemplate.engine.learn.lessons import Lessons
from untemplate.engine.learn.site import Options, combine, learn_wrapper

__all__ = ["Discovery", "Lessons", "Options", "combine", "discover_fields", "learn_wrapper"]
