"""Learn a site's wrapper: propose widely, describe with named features, score once, choose, abstain."""

from untemplate.engine.induce.discovery import Discovery, discover_fields
from untemplate.engine.induce.site import Options, combine, learn_wrapper

__all__ = ["Discovery", "Options", "combine", "discover_fields", "learn_wrapper"]
