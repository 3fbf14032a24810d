"""Learning and extraction from Python, without a project file or Prefect."""

import hashlib
import warnings
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.wrapper import Extractor
from untemplate.engine.wrapper.records import as_dict
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field
from untemplate.schemas.records import Page
from untemplate.schemas.wrapper import WrapperSpec


class Wrapper:
    """What was learned about one site. Get one from `learn` or `Wrapper.load`."""

    def __init__(self, spec: WrapperSpec) -> None:
        self._spec = spec
        self._extractor = Extractor(spec)

    def extract(self, html: str | bytes) -> list[dict[str, Any]]:
        """The page's records. A field that the page lacks is left out; many values, and children, are a list."""
        try:
            tree = parse(html)
        except BadPage as reason:
            warnings.warn(f"page skipped: {reason}", stacklevel=2)
            return []
        return [as_dict(record, self._spec.fields) for record in self._extractor.records(tree)]

    @property
    def reason(self) -> str | None:
        """Why nothing was learned and what would help; None when something was."""
        return self._spec.reason

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(self._spec.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Wrapper":
        return cls(WrapperSpec.from_json(Path(path).read_bytes(), str(path)))

    def __repr__(self) -> str:
        fields = ", ".join(dict.fromkeys(rule.field for _, rule in self._spec.rules))
        return f"<Wrapper for {fields}>" if fields else f"<Wrapper that extracts nothing: {self.reason}>"


def learn(
    pages: Iterable[str | bytes],
    seeds: Iterable[Mapping[str, object]] | None = None,
    fields: Mapping[str, Mapping[str, object]] | None = None,
    teacher: Mapping[str, object] | None = None,
) -> Wrapper:
    """Learn a site from some of its pages and some records that you know. `fields` is as in the project file.

    With no seeds at all, the fields are discovered. `teacher` names a language model, as `[teacher]` does.
    """
    from untemplate.engine.learn import discover_fields, learn_wrapper  # extraction needs neither SciPy nor Arrow
    from untemplate.engine.learn.teacher import propose_fields, teach
    from untemplate.engine.tables import infer_fields, to_seeds
    from untemplate.teacher import teacher_from

    if isinstance(pages, str | bytes | PathLike) or isinstance(seeds, Mapping | str | PathLike):
        raise InputError("learn takes a list of pages and a list of dicts, not a path. Put a single one in a list.")
    pages, rows = list(pages), list(() if seeds is None else seeds)
    if not all(isinstance(page, str | bytes) for page in pages):
        raise InputError("Each page should be HTML, as str or bytes. For a file, pass path.read_bytes().")
    if not all(isinstance(row, Mapping) for row in rows):
        raise InputError("Each seed should be a dict of fields and values. For a DataFrame, use to_dict('records').")
    try:
        declared = TypeAdapter(dict[str, Field]).validate_python(fields) if fields else infer_fields(rows)
    except ValidationError as error:
        raise InputError(f"fields should look like {{'title': {{'type': 'text', 'core': True}}}}: {error}") from error
    # Named and ordered by content, so that the order given cannot matter.
    named = {hashlib.sha256(p.encode(errors="replace") if isinstance(p, str) else p).hexdigest(): p for p in pages}
    sample = [Page(*page) for page in sorted(named.items())]
    tutor = None if teacher is None else teacher_from(teacher)
    if tutor and not declared and not rows:
        declared = propose_fields([(tutor, sample)])
    if seeds is None:
        found = discover_fields({"": sample}, declared)
        spec = learn_wrapper(sample, found.seeds[""], found.fields)
    else:
        spec = learn_wrapper(sample, to_seeds(rows, declared), declared)
    if tutor:
        spec = teach(spec, sample, tutor)
        if fault := tutor.usage.fault:
            warnings.warn(fault, stacklevel=2)
    return Wrapper(spec)
