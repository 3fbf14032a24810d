"""Keeping the price rules that have worked, behind those that were learned tonight.

A sale changes the markup of every price for a while. A rule that is learned then may fit no plain price, and
nothing on that night's pages can show it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from untemplate.engine.evidence.prices import current_prices, price_fields
from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.page.view import PageView
from untemplate.engine.values import typed_key
from untemplate.engine.wrapper import Extractor
from untemplate.engine.wrapper.extractor import TemplateFit
from untemplate.schemas.guard import is_most
from untemplate.schemas.records import Page
from untemplate.schemas.wrapper import Rule, Template, WrapperSpec

# Of a field's earlier rules, the oldest are kept: they have read the site through the most changes.
MOST_KEPT = 2


def with_proven_prices(
    new: WrapperSpec, old: WrapperSpec, wanted: Collection[str], pages: Sequence[Page]
) -> WrapperSpec:
    """An old rule becomes a fallback in each template where it still reads the prices that the new rules do."""
    names = [name for name in price_fields(new.fields) if name in wanted and old.fields.get(name) == new.fields[name]]
    earlier = [rule for _, rule in old.rules if rule.field in names and rule.basis != "pinned"]
    if not earlier:
        return new
    fits, templates = fits_by_template(new, pages), []
    for template in new.templates:
        views = [fit.page_rows.view for fit in fits[template.id]]
        proven = [rule for name in names for rule in _proven(new, template, name, earlier, views)]
        # A rule that counts elements goes astray on a page that lacks one, so a proven one that does not comes first.
        firsts = {rule.field: rule for rule in reversed(template.rules)}
        ahead = [
            rule
            for rule in proven
            if _counts(firsts[rule.field]) and not _counts(rule)
            if _read_with(new, template, [rule], views) >= _read_with(new, template, [firsts[rule.field]], views)
        ]
        rules = (*ahead, *template.rules, *(rule for rule in proven if rule not in ahead))
        templates.append(template.model_copy(update={"rules": rules}))
    return new.model_copy(update={"templates": tuple(templates)})


def _counts(rule: Rule) -> bool:
    return rule.locator.nth != 1 or ":nth-" in rule.locator.css


def fits_by_template(spec: WrapperSpec, pages: Iterable[Page]) -> defaultdict[str, list[TemplateFit]]:
    fits, extractor = defaultdict(list), Extractor(spec)
    for page in pages:
        with suppress(BadPage):
            if fit := extractor.fit(PageView(parse(page.body, page.content_type), page.name)):
                fits[fit.reader.template.id].append(fit)
    return fits


def _proven(
    spec: WrapperSpec, template: Template, name: str, earlier: Sequence[Rule], views: Sequence[PageView]
) -> list[Rule]:
    own = [rule for rule in template.rules if rule.field == name]
    if not own or any(rule.basis == "pinned" for rule in own):
        return []
    untried: list[Rule] = []
    for rule in earlier:
        if rule.field == name and all(rule.locator != known.locator for known in (*own, *untried)):
            untried.append(rule)
    prices = _read_with(spec, template, own, views) if untried else set()
    alike = [rule for rule in untried if is_most(len(prices & _read_with(spec, template, [rule], views)), len(prices))]
    return alike[-MOST_KEPT:]


def _read_with(
    spec: WrapperSpec, template: Template, rules: Sequence[Rule], views: Sequence[PageView]
) -> set[tuple[str, int, str]]:
    """The prices that the template gives with only these rules for their field."""
    name = rules[0].field
    variant = template.model_copy(update={"rules": (*(rule for rule in template.rules if rule.field != name), *rules)})
    return set(_prices(spec.model_copy(update={"templates": (variant,)}), name, views))


def _prices(spec: WrapperSpec, name: str, views: Sequence[PageView]) -> Iterator[tuple[str, int, str]]:
    """Each current price, with its page and the number of its record."""
    extractor = Extractor(spec)
    for view in views:
        records = extractor.records(view.tree, view.name)
        current = current_prices(view, records, spec.fields)
        for number, record in enumerate(records):
            for value in record.get(name, ()):
                if amount := typed_key(current.get((number, name, value.child), value.text), "money"):
                    yield view.name, number, amount
