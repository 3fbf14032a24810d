"""Run a wrapper on a page, and put it in words."""

from untemplate.engine.wrapper.extractor import Extractor, PageReading

__all__ = ["Extractor", "PageReading"]
