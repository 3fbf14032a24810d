"""Teaching by pointing: what the user points at on a saved page, and what the learner makes of it."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import get_args

import pyarrow.compute as pc
from selectolax.lexbor import LexborHTMLParser

from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.tables.inference import infer_type
from untemplate.engine.values.folding import key
from untemplate.review import clicks, saved_page, trial
from untemplate.review.desk import Desk
from untemplate.review.published import Json
from untemplate.review.table import records_at
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field, Fields, FieldType, Strict, core_fields, leaf_fields
from untemplate.schemas.records import Page
from untemplate.schemas.review import Entry, Example, Record, Teaching, Texts
from untemplate.warehouse import Workspace, load_wrapper
from untemplate.warehouse.pages import PageStore, read_page, sample_rank
from untemplate.warehouse.state import load_state
from untemplate.warehouse.verdicts import disputes, log, pointed_fields, taught_fields, verdict_seeds
from untemplate.warehouse.verdicts.current import Renamer
from untemplate.warehouse.verdicts.records import Place, value_pairs
from untemplate.warehouse.verdicts.teaching import with_fields
from untemplate.warehouse.workspace import digest

LISTED_PAGES = 30
LONGEST_NAME = 60


class Pointed(Strict):
    values: dict[str, Texts] = {}
    children: dict[str, dict[int, Texts]] = {}


class Pointing(Strict):
    """All that is pointed at on one page."""

    site: str
    page: str
    records: tuple[Pointed, ...]
    named: dict[str, Field] = {}  # new fields
    only: bool = False


class Tutor:
    def __init__(self, desk: Desk) -> None:
        self.desk, self.workspace = desk, desk.workspace
        self._lock = threading.Lock()  # learning takes a core, so clicks in quick succession wait for each other
        self._trial: tuple[str, trial.Trial] | None = None

    def _run_fields(self, site: str) -> Fields:
        """The fields as the last run had them."""
        if not any(each["name"] == site and each["kind"] == "pages" for each in self.desk.published().tables["sites"]):
            raise InputError(f'"{site}" is not a site with saved pages.')
        wrapper = load_wrapper(self.workspace, site)  # a state of format 1 has no fields
        return load_state(self.workspace).fields or (wrapper.fields if wrapper else {})

    def _page(self, site: str, name: str) -> Page:
        if (page := read_page(self.workspace, site, name)) is None:
            raise InputError(f'"{site}" has no saved page "{name}".')
        return page

    def _tree(self, site: str, name: str) -> LexborHTMLParser:
        page = self._page(site, name)
        try:
            return parse(page.body, page.content_type)
        except BadPage as error:
            raise InputError(f"{name} cannot be read ({error}). Take another page.") from None

    def _teachings(self, site: str | None = None) -> list[Teaching]:
        taught = log.teachings(log.entries(self.workspace))
        return [each for each in taught if each.examples and site in (None, each.site)]

    def page_names(self, site: str, part: str = "") -> list[str]:
        """Some of a site's saved pages, in the order of the learning sample."""
        self._run_fields(site)
        index = PageStore(self.workspace, site).index()
        names = index.filter(
            pc.and_(pc.is_valid(index["shard"]), pc.match_substring(index["page"], part, ignore_case=True))
        )
        return sorted(names["page"][: LISTED_PAGES**3].to_pylist(), key=sample_rank)[:LISTED_PAGES]

    def state(self, site: str, page: str = "") -> Json:
        """What has been pointed at on a page, and the fields to choose from."""
        fields, taught = taught_fields(self.workspace, self._run_fields(site)), self._teachings(site)
        page = page or (taught[-1].page if taught else next(iter(self.page_names(site)), ""))
        if page:
            self._page(site, page)
        renamer = Renamer(fields)
        records = [renamer.record(example.pointed) for each in taught if each.page == page for example in each.examples]
        return {
            "site": site,
            "page": page,
            "taught": [each.page for each in taught],
            "records": [record.model_dump(include={"values", "children"}) for record in records],
            "fields": [
                {"name": name, "many": field.many, "inner": name not in fields}
                for name, field in leaf_fields(fields).items()
            ],
            "types": [name for name in get_args(FieldType) if name != "records"],
            "discovered": _is_discovered(self.workspace),
            "only": next((e.teaching.only for e in reversed(log.entries(self.workspace)) if e.teaching), False),
        }

    def show(self, site: str, page: str) -> str:
        return saved_page.render_for_pointing(self._page(site, page))

    def choices(self, site: str, page: str, element: int, text: str) -> list[str]:
        others = [name for name in self.page_names(site) if name != page]
        elsewhere = ""
        with suppress(InputError):
            elsewhere = clicks.all_text(self._tree(site, others[0])) if others else ""
        return clicks.choices(self._tree(site, page), element, text, elsewhere)

    def teach(self, pointing: Pointing) -> Entry:
        site, page, fields = pointing.site, pointing.page, self._run_fields(pointing.site)
        records = [Record(site=site, page=page, record=n, **dict(one)) for n, one in enumerate(pointing.records)]
        records = [record for record in records if record.cells()]
        named = {name: field for each in self._teachings() for name, field in each.named.items()}
        for name, field in pointing.named.items():
            _check_name(name, with_fields(fields, named))
            texts = [text for record in records for own, _, texts in record.cells() if own == name for text in texts]
            type = field.type if "type" in field.model_fields_set else infer_type(name, texts)
            named[name] = Field(type=type, many=field.many)
        fields = with_fields(fields, named)
        _check_values(records, fields, self._tree(site, page))
        used = {field for record in records for field, _, _ in record.cells()}
        examples = [Example(pointed=r, extracted=e) for r, e in zip(records, self._extracted(records), strict=True)]
        named = {name: field for name, field in named.items() if name in used}
        teaching = Teaching(site=site, page=page, examples=tuple(examples), named=named, only=pointing.only)
        return log.record_teaching(self.workspace, teaching)

    def _extracted(self, pointed: Sequence[Record]) -> list[Record | None]:
        """For each pointed record, the published one that it stands for, if that is plain."""
        if not pointed:
            return []
        with self.desk.newest.connect() as db:
            query = "SELECT site, page, record FROM members WHERE site = ? AND page = ? ORDER BY record"
            places = [Place(*row) for row in db.execute(query, [pointed[0].site, pointed[0].page]).fetchall()]
            published = records_at(self.desk, db, places)
        if len(published) == len(pointed) == 1:
            return [published[0]]
        matches = [_only_match(record, published) for record in pointed]
        return [match if matches.count(match) == 1 else None for match in matches]

    def tried(self, site: str, page: str) -> Json:
        """What the rules that are learned from the pointed values give, here and on other pages."""
        fields = taught_fields(self.workspace, self._run_fields(site), _is_discovered(self.workspace))
        if not (pointed := pointed_fields(self.workspace, site, fields)):
            return {"fields": []}
        wanted = {name: field for name, field in fields.items() if name in (*pointed, *core_fields(fields))}
        taught, renamer = self._teachings(site), Renamer(fields)
        with self._lock:
            state = digest(self.desk.published().stamp, site, disputes(self.workspace, site, fields).key, repr(wanted))
            if self._trial is None or self._trial[0] != state:
                seeds = verdict_seeds(self.workspace, site, fields)
                store = PageStore(self.workspace, site)
                pages = store.sample(store.index(), first=[seed.page for seed in seeds if seed.page])
                self._trial = state, trial.Trial(pages, seeds, wanted)
            learned = self._trial[1]
        records = [renamer.record(example.pointed) for each in taught if each.page == page for example in each.examples]
        rules = self.desk.published().tables["rules"]
        pinned = {rule["field"] for rule in rules if (rule["site"], rule["basis"]) == (site, "pinned")}
        notes = [f"{name} is pinned in the project file, and a pin wins over pointing." for name in pointed & pinned]
        here: Json = {"marks": [], "notes": []}
        with suppress(InputError):
            here = learned.on_page(self._tree(site, page), records)
        others = learned.on_others({page, *(each.page for each in taught)})
        return here | others | {"notes": sorted(notes) + learned.notes + here["notes"]}


def _is_discovered(workspace: Workspace) -> bool:
    """Whether the project has neither seeds nor fields of its own."""
    discovered = load_state(workspace).discovered
    return discovered is not None and discovered.declared == digest([])


def _check_name(name: str, fields: Fields) -> None:
    parts = name.split(".")
    if len(parts) > 2 or not all(key(part) and part == part.strip() and part.isprintable() for part in parts):
        raise InputError(f'"{name}" is not a usable name. Write one such as price, or cast.name for a child’s field.')
    if len(name) > LONGEST_NAME:
        raise InputError(f"A field’s name has at most {LONGEST_NAME} characters.")
    if {part.casefold() for part in parts} & {"entity_id", "position"} if parts[1:] else name.casefold() == "entity_id":
        raise InputError(f'The table uses "{name}" for a column of its own. Choose another name.')
    renamer = Renamer(fields)
    if fields and (known := renamer.name(name)):
        raise InputError(f'There is a field "{known}" already. Choose it, or another name.')
    if fields and parts[1:] and (outer := renamer.name(parts[0])) and (outer != parts[0] or not fields[outer].fields):
        raise InputError(f'"{parts[0]}" is taken by the field "{outer}". Choose another name before the dot.')


def _check_values(records: Iterable[Record], fields: Fields, tree: LexborHTMLParser) -> None:
    leaves, content = leaf_fields(fields), key(clicks.all_text(tree))
    for field, child, texts in (cell for record in records for cell in record.cells()):
        if field not in leaves or (child is None) != (field in fields):
            raise InputError(f'There is no field "{field}". Reload the page.')
        if not texts or (texts[1:] and not leaves[field].many):
            raise InputError(f"{field} holds one value.")
        for text in texts:
            if not key(text) or key(text) not in content:
                raise InputError(f"“{text[:80]}” is not a value on this page. Give it as the page spells it.")


def _only_match(pointed: Record, published: Sequence[Record]) -> Record | None:
    shared = [len(set(value_pairs(pointed.values)) & set(value_pairs(record.values))) for record in published]
    most = max(shared, default=0)
    return published[shared.index(most)] if most and shared.count(most) == 1 else None
