"""Features of agreement: whether other places on the page give the same value."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from untemplate.engine.learn.features.feature import RISES, UNKNOWN, Feature, mean
from untemplate.engine.learn.features.values import CLOSE_VALUES, RowValues
from untemplate.engine.learn.seeds.forms import bag, letters
from untemplate.engine.template.elements import Piece

# A bound on the work: the other places of one value.
MOST_PLACES = 12
# Bounds on the work, in characters: how much of a value is sought in other texts, and how much is split into words.
LONGEST_SOUGHT, LONGEST_SPLIT = 200, 300
# In letters. Anything shorter is in an address or a site's name by chance.
SHORTEST_IN_ADDRESS, SHORTEST_IN_SITE_NAME = 4, 3
# One picture is served in several sizes and formats, under one name.
_FILE_NAME = re.compile(r"([^/?]+?)(?:-\d+x\d+|-scaled)?(?:\.\w{3,4})?/?(?:\?|$)").search


class Echo(NamedTuple):
    """Where else one value stands."""

    places: list[Piece]
    named: list[float]  # how well each of those is named like the field
    within_texts: int
    list_size: float  # of the best named place's list, against the rule's own


def echoes(values: RowValues) -> list[Echo]:
    return [_echo(values, item.text) for item in values.items[:: len(values.items) // CLOSE_VALUES + 1]]


def _echo(values: RowValues, text: str) -> Echo:
    page, field = values.page, values.field
    same = page.spelling(text, field.profile.field.type) if len(text) > 1 else []  # any page has a 1
    places = [piece for piece in same[: 2 * MOST_PLACES] if _is_elsewhere(piece, values)][:MOST_PLACES]
    named = [field.names.of_piece(page, piece).best[field.at] for piece in places]
    file = _FILE_NAME(text[-LONGEST_SOUGHT:]) if field.profile.field.type == "url" else None
    holding = page.count_containing(letters(file[1] if file else text[:LONGEST_SOUGHT]), MOST_PLACES)
    size = UNKNOWN
    if places and field.profile.field.many:
        size = math.log(len(field.slots.twins(page.outline, places[named.index(max(named))])) / len(values.items))
    return Echo(places, named, holding, size)


def _is_elsewhere(piece: Piece, values: RowValues) -> bool:
    ours, theirs = values.element, piece.element
    if (theirs.steps, theirs.name, piece.read) == (ours.steps, ours.name, values.read):
        return False
    return not (piece.is_seen and values.read[0] != "@" and (theirs.holds(ours) or ours.holds(theirs)))


def _any_place(test: Callable[[Piece], object]) -> Callable[[Echo], bool]:
    return lambda echo: any(map(test, echo.places))


ECHOES: list[Feature[Echo]] = [
    Feature("agreement: places", lambda echo: math.log1p(len({p.place for p in echo.places})), compared=True),
    Feature("agreement: seen", _any_place(lambda piece: piece.is_seen and not piece.element.hidden)),
    Feature("agreement: in JSON", _any_place(lambda piece: piece.element.scripts)),
    Feature("agreement: in a meta tag", _any_place(lambda piece: piece.element.tag == "meta")),
    Feature("agreement: within texts", lambda echo: math.log1p(echo.within_texts), compared=True),
    Feature("agreement: list size", lambda echo: echo.list_size),
    Feature("name: agreeing place", lambda echo: max(echo.named, default=0.0), RISES, compared=True),
    Feature("name: agreeing places", lambda echo: math.log1p(sum(echo.named)), RISES, compared=True),
]


def _share_of(whole: str, values: RowValues) -> float:
    own, theirs = letters(values.text), letters(whole)
    return len(own) / len(theirs) if own and own in theirs else 0.0


def _heading(values: RowValues) -> str:
    return values.outline.main_heading.text if values.outline.main_heading else ""


def _words_of_heading(values: RowValues) -> float:
    own = bag(values.text[:LONGEST_SPLIT])
    return mean(word in own for word in bag(_heading(values)[:LONGEST_SOUGHT]))


def _holds_heading(values: RowValues) -> bool:
    own, heading = letters(values.text), letters(_heading(values))
    return bool(heading) and heading != own and heading in own


def _is_in_address(values: RowValues) -> bool:
    own = letters(values.text)
    return len(own) >= SHORTEST_IN_ADDRESS and any(own in letters(url) for url in values.page.view.addresses)


def _names_the_site(values: RowValues) -> bool:
    own = letters(values.text)
    return len(own) >= SHORTEST_IN_SITE_NAME and any(name in own or own in name for name in values.page.site_names)


AGREEMENT: list[Feature[RowValues]] = [
    Feature("agreement: share of the title", lambda values: _share_of(values.outline.title, values)),
    Feature("agreement: share of the heading", lambda values: _share_of(_heading(values), values)),
    Feature("agreement: words of the heading", _words_of_heading),
    Feature("agreement: holds the heading", _holds_heading),
    Feature("agreement: in the page's address", _is_in_address),
    Feature("agreement: with the site's name", _names_the_site),
]
