"""The scopes that are worth trying on a template's pages, likeliest first."""

from collections.abc import Iterator, Sequence

from untemplate.engine.learn.features.scopes import ScopeContext, describe_scopes
from untemplate.engine.learn.model.scorer import Scorer
from untemplate.engine.learn.propose.scope_search import aligned_pages, aligned_rows, evident_scopes
from untemplate.engine.learn.propose.scopes import Scope
from untemplate.engine.learn.seeds.alignment import Pair, align
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.schemas.wrapper import Rows

# A scope whose rows are predicted to be the records less often than this is not tried.
# Known children check their scope, so far less likely ones are worth a try.
LEAST_SCOPE, LEAST_CHECKED_SCOPE = 0.2, 0.005
SCOPES_TRIED, CHILD_SCOPES_TRIED = 2, 6


def seeded_scopes(
    scorer: Scorer, context: ScopeContext, pages: Sequence[StudiedPage], pairs: Sequence[Pair], pinned: Rows | None
) -> Iterator[Scope]:
    of_children = context.profiles.parent is not None
    alignments = align(pairs, context.slots, context.profiles)
    if pinned and alignments:
        yield Scope(pinned, (), None, pages, pairs=pairs).widened(pages)
    whole = [] if of_children else aligned_pages(alignments, pairs, pages, context.slots)
    # Rows are costly to propose and describe, so a page that is surely one record is tried without them.
    sure = scorer.sure_page(whole, describe_scopes(whole, context)) if whole else None
    if sure:
        yield sure
    scopes = [*whole, *aligned_rows(alignments, pairs, pages, context.slots, of_children)]
    least = LEAST_CHECKED_SCOPE if of_children else LEAST_SCOPE
    yield from (scope for scope in _likeliest(scopes, scorer, context, pages, least) if scope is not sure)


def unseeded_scopes(scorer: Scorer, context: ScopeContext, pages: Sequence[StudiedPage]) -> Iterator[Scope]:
    """The user named the site for its records. So until some template gives any, no score is too low for a try."""
    of_children = context.profiles.parent is not None
    least = LEAST_SCOPE if of_children or context.explained else 0.0
    return _likeliest(evident_scopes(pages, context.slots, of_children), scorer, context, pages, least)


def _likeliest(
    scopes: Sequence[Scope], scorer: Scorer, context: ScopeContext, pages: Sequence[StudiedPage], least: float
) -> Iterator[Scope]:
    parent = context.profiles.parent
    scores = scorer.scopes(scopes, describe_scopes(scopes, context), parent) if scopes else []
    most = SCOPES_TRIED if parent is None else CHILD_SCOPES_TRIED
    tried: set[Scope] = set()
    for score, scope in sorted(zip(scores, scopes, strict=True), key=lambda scored: -round(scored[0], 6)):
        if score > least and (scope.same_as or scope) not in tried and len(tried) < most:
            tried.add(scope.same_as or scope)
            yield scope.widened(pages)
