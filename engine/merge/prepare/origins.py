"""Where values come from. Those of one origin are written alike, and deserve the same trust."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from untemplate.engine.arrays import Array, best, combine, compact, label
from untemplate.engine.values import Notation, column_notation, is_converted
from untemplate.engine.values.amounts.measures import with_one_unit
from untemplate.schemas.fields import Fields, leaf_fields
from untemplate.schemas.records import REVIEWS

# This many distinct values show how a column is written, if any number does.
NOTATION_SAMPLE = 10_000
_DATES = ("date", "datetime")


class Origin(BaseModel, frozen=True):
    """One rule on the pages of one language, or one column of a table."""

    site: str
    field: str  # a leaf, such as cast.name
    rule_id: str | None
    table: str | None
    language: str | None
    notation: Notation = Notation()
    doubts: tuple[str, ...] = ()  # about the notation


class Origins:
    """Numbers the origins of facts as they come, and keeps a sample of each one's values."""

    def __init__(self, fields: Fields) -> None:
        self.leaves = leaf_fields(fields)
        # The facts of an earlier run have a renamed field under its old name.
        self.names = {alias: name for name, field in self.leaves.items() for alias in field.aliases}
        self.names |= {name: name for name in self.leaves}
        self.numbers: dict[Origin, int] = {}
        self.samples: dict[Origin, set[str]] = {}

    def add(self, facts: pa.Table, language: pa.Array) -> Array:
        """The number of each fact's origin; -1 if its field is not the project's."""
        columns = [compact(column) for column in (facts["site"], facts["field"], facts["rule_id"], language)]
        page, pages = compact(facts["page"])
        kind = label(combine(*(index for index, _ in columns), page * np.asarray(facts["rule_id"].is_null())))
        order = np.argsort(kind, kind="stable")
        ends = np.cumsum(np.bincount(kind))
        numbers = []
        for first, rows in zip(best(kind).tolist(), np.split(order, ends[:-1]), strict=False):
            site, field, rule, tag = (names[index[first]].as_py() for index, names in columns)
            if field not in self.names:
                numbers.append(-1)
                continue
            table = None if rule else pages[page[first]].as_py()
            origin = Origin(site=site, field=self.names[field], rule_id=rule, table=table, language=tag or None)
            numbers.append(self.numbers.setdefault(origin, len(self.numbers)))
            sample = self.samples.setdefault(origin, set())
            if is_converted(self.leaves[origin.field].type) and len(sample) < NOTATION_SAMPLE:
                sample.update(pc.unique(facts["value"].take(rows)).drop_null()[:NOTATION_SAMPLE].to_pylist())
        return np.asarray(np.array(numbers, np.int32)[kind])

    def decided(self, locales: Mapping[str, str | None], units: Mapping[str, str]) -> list[Origin]:
        """The origins in the order of their numbers, each with its notation. `units` are the last run's."""
        found = []
        for origin, texts in self.samples.items():
            type, format = self.leaves[origin.field].type, self.leaves[origin.field].format
            if origin.rule_id == REVIEWS and type in _DATES:  # a reviewer copies what the page shows
                alike = (other for other in self.samples if (other.site, other.field) == (origin.site, origin.field))
                texts = {text for other in alike for text in self.samples[other]}
            setting = (type, locales.get(origin.site), origin.language, format)
            notation, doubts = column_notation(texts, *setting, may_guess=False)
            if notation.is_open and type in _DATES:  # the site's other dates may show whether the day comes first
                of_site = column_notation(self._dates_of(origin.site), *setting, may_guess=False)[0]
                if not of_site.is_open and of_site.date_order != "YMD" and not of_site.is_nepali:
                    notation, doubts = notation._replace(date_order=of_site.date_order, is_open=False), doubts[1:]
            found.append(origin.model_copy(update={"notation": notation, "doubts": tuple(doubts)}))
        return self._with_units(found, units)

    def _dates_of(self, site: str) -> set[str]:
        own = (origin for origin in self.samples if origin.site == site and self.leaves[origin.field].type in _DATES)
        return {text for origin in own for text in self.samples[origin]}

    def _with_units(self, found: list[Origin], earlier: Mapping[str, str]) -> list[Origin]:
        """All origins of a number share one unit."""
        samples = list(self.samples.values())
        for name, field in self.leaves.items():
            if field.type in ("number", "integer"):
                own = [at for at, origin in enumerate(found) if origin.field == name]
                columns = [(samples[at], found[at].notation) for at in own]
                decided = with_one_unit(columns, field.unit, earlier.get(name))
                for at, (notation, doubts) in zip(own, decided, strict=True):
                    update = {"notation": notation, "doubts": (*found[at].doubts, *doubts)}
                    found[at] = found[at].model_copy(update=update)
        return found


def sites_of(origins: list[Origin]) -> tuple[list[str], Array]:
    """The sites, sorted, and the place of each origin's among them."""
    sites = sorted({origin.site for origin in origins})
    places = {site: place for place, site in enumerate(sites)}
    return sites, np.array([places[origin.site] for origin in origins], np.int32)


def rows_of(origins: list[Origin], origin: Array, field: str) -> Array:
    """The facts of one field, given the number of each fact's origin."""
    return np.flatnonzero(np.array([rule.field == field for rule in origins], bool)[origin])
