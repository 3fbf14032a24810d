"""A rule for the day when a sale ends, on a site that was learned while its prices were all reduced.

Such a site shows `<p class="price"><del>$20</del> <ins>$16</ins></p>`, and the learner reads the `<ins>`. The plain
price will stand in the box that now holds both amounts, so that box becomes the fallback.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from untemplate.engine.evidence.amounts import currency_of, names_reduced_price
from untemplate.engine.evidence.prices import price_fields, sale_box
from untemplate.engine.values import find_value
from untemplate.engine.wrapper.extractor import TemplateFit
from untemplate.engine.wrapper.page_rows import PageRows
from untemplate.engine.wrapper.records import Record, Value
from untemplate.schemas.fields import leaf_fields
from untemplate.schemas.guard import is_most, is_nearly_all
from untemplate.schemas.records import Page
from untemplate.schemas.wrapper import Locator, Rule, Template, WrapperSpec
from untemplate.tasks.learn.price_rules import fits_by_template

_is_plain_name = re.compile(r"[A-Za-z_][\w-]*").fullmatch


class _Box(NamedTuple):
    page_rows: PageRows
    row: int
    element: LexborNode
    value: Value


def with_plain_prices(spec: WrapperSpec, pages: Iterable[Page]) -> WrapperSpec:
    ruled = {rule.field for _, rule in spec.rules}
    names, leaves = [name for name in price_fields(spec.fields) if name in ruled], leaf_fields(spec.fields)
    names = [name for name in names if not any(map(names_reduced_price, (name, *leaves[name].aliases)))]
    if not names:
        return spec
    fits, templates = fits_by_template(spec, pages), []
    for template in spec.templates:
        rules = filter(None, (_box_rule(spec, template, name, fits[template.id]) for name in names))
        templates.append(template.model_copy(update={"rules": (*template.rules, *rules)}))
    return spec.model_copy(update={"templates": tuple(templates)})


def _box_rule(spec: WrapperSpec, template: Template, name: str, fits: Sequence[TemplateFit]) -> Rule | None:
    own = [rule for rule in template.rules if rule.field == name]
    priced = [found for fit in fits for found in _rows_with(name, fit)]
    if not priced or any(rule.basis == "pinned" for rule in own):
        return None
    boxes = [
        _Box(page_rows, row, element, record[name][0])
        for page_rows, row, record in priced
        if (element := sale_box(page_rows.view, record, name, spec.fields)) is not None
    ]
    if not is_most(len(boxes), len(priced)) or any(map(_is_read_whole, boxes)):
        return None
    for place in _places(boxes[0]):
        if is_nearly_all(sum(_selects_only(place, box) for box in boxes), len(boxes)):
            # Where the price is missing, another number may stand in its place.
            currency = currency_of(find_value(boxes[0].value.text, "money"))
            cut = {"find": "money", "digits": True, "regex": f".*{re.escape(currency)}.*" if currency else None}
            unrivalled = {"runner_up": None, "runner_up_support": 0, "evidence": (), "doubts": ()}
            return own[0].model_copy(update={"locator": place.model_copy(update=cut), **unrivalled})
    return None


def _rows_with(name: str, fit: TemplateFit) -> Iterator[tuple[PageRows, int, Record]]:
    """The page's records that have the field, or else their children that have it."""
    children = fit.reader.template.children.get(name.partition(".")[0])
    page_rows = PageRows(fit.page_rows.view, children) if children else fit.page_rows
    for record in fit.rows.values():
        for value in record.get(name, ()):
            own = {field: [other] for field in record for other in record[field] if other.child == value.child}
            if (row := page_rows.row_of(value.node)) is not None:
                yield page_rows, row, own


def _is_read_whole(box: _Box) -> bool:
    """Whether a rule reads the box already, with no help from the sale's words."""
    locator = box.value.rule.locator
    return box.value.node.mem_id == box.element.mem_id and not (locator.after or locator.before or locator.regex)


def _places(box: _Box) -> Iterator[Locator]:
    """The ways to find the box, those that outlast a change of the page first."""
    element, view = box.element, box.page_rows.view
    if (parent := element.parent) is None:
        return
    # Rows may be told apart by their classes, and only a box's first class is likely to outlast the sale.
    is_row = any(start.mem_id == parent.mem_id for start in box.page_rows.starts if start)
    within = f"{parent.tag if is_row else _step(parent)} > "
    if _step(element) != element.tag:
        yield Locator(css=within + _step(element), visible=True)
    if label := view.label(element):
        yield Locator(css=f"{within}{element.tag}", label=label, visible=True)
    siblings = [sibling.mem_id for sibling in parent.iter() if sibling.tag == element.tag]
    yield Locator(css=f"{within}{element.tag}:nth-of-type({siblings.index(element.mem_id) + 1})", visible=True)


def _step(element: LexborNode) -> str:
    first = (element.attributes.get("class") or "").split()[:1]
    return ".".join([element.tag or "*", *filter(_is_plain_name, first)])


def _selects_only(place: Locator, box: _Box) -> bool:
    found = box.page_rows.values(place.model_copy(update={"nth": 0}), box.row)
    return [item.node.mem_id for item in found] == [box.element.mem_id]
