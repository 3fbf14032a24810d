"""Generated sites about invented restaurants and papers, whose true contents are known."""

from untemplate.demo.server import serving
from untemplate.demo.sites import DemoSite, Topic, generate, write_project

__all__ = ["DemoSite", "Topic", "generate", "serving", "write_project"]
