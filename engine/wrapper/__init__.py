"""Run a wrapper on a page, and put it in words."""

from untemplate.engine.wrapper.extractor import Extractor, Reading

__all__ = ["Extractor", "Reading"]
