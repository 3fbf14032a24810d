"""Read the operations in a file, whichever kind it is."""

import re
from pathlib import Path

from untemplate.engine.page.document import MAX_PAGE_BYTES, BadPage, parse
from untemplate.engine.services.forms import form_operations
from untemplate.engine.services.openapi import openapi_operations
from untemplate.engine.services.operations import BadDescription, Operation
from untemplate.engine.services.wsdl import wsdl_operations

HTML_SUFFIXES, XML_SUFFIXES = (".html", ".htm", ".xhtml"), (".wsdl", ".xml")
SUFFIXES = (*HTML_SUFFIXES, *XML_SUFFIXES, ".json", ".yaml", ".yml")

# A browser saves `service.asmx?WSDL` under any name, so a file's start counts before its suffix.
_STARTS_WITH_TAG = re.compile(rb"(?:\xef\xbb\xbf)?\s*<").match
_WSDL_ROOT = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|<[?!][^>]*>)*<(?:\w+:)?(?:definitions|description)\b").match


def read_operations(path: Path) -> list[Operation]:
    """Raises BadDescription. A page without a form has no operations."""
    source, suffix = str(path), path.suffix.lower()
    try:
        with path.open("rb") as file:
            body = file.read(MAX_PAGE_BYTES + 1)
        if len(body) > MAX_PAGE_BYTES:
            raise BadDescription(f"oversized: more than {MAX_PAGE_BYTES // 1_000_000} MB")
        if _WSDL_ROOT(body) or suffix in XML_SUFFIXES:
            return wsdl_operations(body, source)
        if _STARTS_WITH_TAG(body) or suffix in HTML_SUFFIXES:
            return form_operations(parse(body), source)
        return openapi_operations(body, source)
    except OSError as error:
        raise BadDescription(error.strerror) from None
    except BadPage as error:
        raise BadDescription(str(error)) from None
    except RecursionError:
        raise BadDescription("nested too deep") from None
