"""The headings that part one list from others of its make."""

from collections.abc import Sequence

from untemplate.engine.learn.propose.row_selectors import KnownRow, caption_over, header_over
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.template.elements import HEADINGS, Element
from untemplate.engine.template.markup import StepNaming
from untemplate.engine.template.selectors import Selector
from untemplate.schemas.wrapper import Heading

# The rows of the known row's page whose headings are compared with its own.
ROWS_COMPARED = 40
# In characters. A longer heading is a title or a sentence, not the name of a group.
LONGEST_HEADING = 60


def parting_headings(row: KnownRow, selector: Selector, pages: Sequence[StudiedPage]) -> list[Heading]:
    """The headings, captions and column headers that would part the known row's list from others of its make."""
    if row.start.scripts:
        return []
    ends: list[Element] = []
    for page in pages:
        starts = page.selection.select(selector, None)
        ends += [*starts[:1], *starts[-1:]]
    ends += row.page.selection.select(selector, None)[:ROWS_COMPARED]
    found = [
        Heading(css=heading.tag, text=heading.text)
        for heading in headings_over(row.start)
        if any(heading.text not in (other.text for other in headings_over(end)) for end in ends)
    ]
    for find in (caption_over, header_over):
        own = find(row.start)
        if own and own.tag not in HEADINGS and any((other := find(end)) and other.text != own.text for end in ends):
            step = row.page.namer.best_step(own)
            if find is header_over:
                found.append(Heading(css="tr:has(> th + th)", text=own.text))
            elif step.naming <= StepNaming.CLASS:
                found.append(Heading(css=step.css, text=own.text))
    return found


def headings_over(element: Element) -> list[Element]:
    """The last heading before an element, and the last one of a higher rank before that."""
    found: list[Element] = []
    heading = element.heading
    while heading is not None and len(found) < 2:
        if heading.text and not heading.holds(element) and (not found or heading.tag < found[-1].tag):
            found.append(heading)
        heading = heading.heading
    return [heading for heading in found if heading.tag != "h1" and len(heading.text) <= LONGEST_HEADING]
