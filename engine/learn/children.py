"""Learn a records field. Children are learned as a list's rows are, within the records that were found."""

from collections import defaultdict
from collections.abc import Iterable

from untemplate.engine.learn.choice import Choice, choose_rules
from untemplate.engine.learn.features.rows import Places
from untemplate.engine.learn.features.scopes import ScopeContext
from untemplate.engine.learn.propose.scopes import Scope
from untemplate.engine.learn.scoping import seeded_scopes, unseeded_scopes
from untemplate.engine.learn.seeds.alignment import pair
from untemplate.engine.learn.seeds.profiles import child_seeds
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.learn.trials import RuleSearch
from untemplate.engine.template.elements import Element
from untemplate.schemas.guard import is_most
from untemplate.schemas.pins import Pins
from untemplate.schemas.wrapper import Rows, Rule

# Of each known record. More would not change which list they are in.
CHILDREN_SOUGHT = 6


def learn_children(name: str, parent: Choice, pins: Pins) -> tuple[Rows, list[Rule]] | None:
    search = parent.search
    profiles, pages = search.profiles.children(name), search.scope.pages
    children = (
        (row, child)
        for row in search.scope.examples
        if row.pair
        for child in child_seeds(row.pair.seed, name)[:CHILDREN_SOUGHT]
    )
    pairs = [found for row, child in children if (found := pair(row.page, child, profiles, row.range))]
    context = ScopeContext(profiles, search.slots, parent_values=_single_values(parent))
    scopes: Iterable[Scope]
    if pinned := pins.children.get(name):
        scopes = [Scope(pinned, (), None, pages, pairs=pairs).widened(pages)]
    elif pairs:
        scopes = seeded_scopes(search.scorer, context, pages, pairs, None)
    else:
        scopes = unseeded_scopes(search.scorer, context, pages)
    known_values = sum(len(found.seed.values) for found in pairs)
    best, most = None, -1
    for scope in scopes:
        if not scope.pages or not scope.rows:
            continue
        choice = choose_rules(RuleSearch(scope, profiles, search.slots, search.scorer), pins.pin)
        if not choice.is_confirmed and _repeats_its_parent(choice, context.parent_values):
            continue
        # Another list may have the children's names too. Theirs is the one that gives most of their values.
        confirmed = sum(rule.support for rule in choice.rules)
        if choice.has_identity and confirmed > most:
            best, most = (scope.rows, choice.rules), confirmed
            if confirmed >= known_values:
                break
    return best


def _repeats_its_parent(children: Choice, parent_values: Places) -> bool:
    """Whether most children would be named by a value that one of the parent's own fields has."""
    outputs = (output for name in children.search.profiles.identifying for output in children.outputs.get(name, ()))
    is_parents = [
        row.page.outline.element_at(item.node) in parent_values.get(row.page, ())
        for output in outputs
        for row, items in zip(children.search.rows, output.items, strict=True)
        for item in items
    ]
    return is_most(sum(is_parents), len(is_parents))


def _single_values(parent: Choice) -> Places:
    places: dict[StudiedPage, list[Element]] = defaultdict(list)
    for name, outputs in parent.outputs.items():
        if not parent.search.profiles.fields[name].field.many:
            for row, items in zip(parent.search.rows, outputs[0].items, strict=True):
                places[row.page] += [row.page.outline.element_at(item.node) for item in items]
    return places
