"""Generated sites as episodes. They hold the traps, subjects and kinds of seed that the labelled sites lack."""

import random

import opencc

from training.episodes import Episode, TrueRecord
from training.generated import layouts
from training.generated.markup import Markup
from training.generated.subjects import SUBJECTS, Attribute, Subject, han, spell_date, title, with_stock_phrases, word
from training.generated.traps import TRAPS, Trap
from untemplate.engine.tables import to_seeds
from untemplate.schemas.fields import Field
from untemplate.schemas.records import Page

_TRADITIONAL = opencc.OpenCC("s2t")
SETTINGS = {"copied": 6, "elsewhere": 6, "unseen": 4, "named": 1, "discovery": 2.5}
# The first sites are left to chance. Each later one sets a trap.
CHANCE_SITES = 700


def _facts(attributes: list[Attribute], rng: random.Random) -> TrueRecord:
    return {
        a.name: list(dict.fromkeys(a.make(rng) for _ in range(rng.randint(1, 5 if a.is_long else 3) if a.many else 1)))
        for a in attributes
    }


def _entity(subject: Subject, rng: random.Random) -> TrueRecord:
    record = _facts(subject.attributes, rng)
    if subject.children:
        record[subject.children[0]] = [
            _facts(subject.children[2], rng) for _ in range(rng.choice([0, 1, 2, 3, 4, 6, 9]))
        ]
    return record


def _as_shown(entity: TrueRecord, attributes: list[Attribute], shown: list[Attribute], markup: Markup) -> TrueRecord:
    """The entity as this site has it: spelt its way, and without the values that it lacks."""
    record: TrueRecord = {}
    for a in attributes:
        is_there = a in shown and (
            a is shown[0]
            or not markup.varies("optional" + a.name, markup.pick("gaps", [0.3]))
            or markup.rng.random() < 0.7
        )
        record[a.name] = [markup.spell(a, value) for value in entity[a.name]] * is_there
    return record


def _reworded(value: str, name: str, other: Markup) -> str:
    """One of the ways in which a site spells all of a field's values."""
    parts, own = value.split(), random.Random(value)
    if other.subject.is_chinese:
        forms = [
            value,
            value,
            _TRADITIONAL.convert(value),
            f"{_TRADITIONAL.convert(value)} {word(own)} {word(own)}",
            value[:-2] if len(value) > 5 else value,
        ]
    else:
        forms = [
            value,
            value,
            value,
            value.upper(),
            f"{parts[-1]}, {' '.join(parts[:-1])}".strip(", "),
            f"{parts[0][0]}. {parts[-1]}" if len(parts) == 2 else value,
        ]
        forms += [
            f"{value} ({other.pick('suffix', ['2nd edition', 'UK', 'new'])})",
            f"{value} {own.choice(['Ltd', 'Inc.', 'Group', word(own)])}",
            " ".join(parts[: max(2, len(parts) - 1)]),
            value.partition(":")[0],
        ]
    return other.pick("wording" + name, forms)


def _respelt(entity: TrueRecord, attributes: list[Attribute], other: Markup) -> TrueRecord:
    """The entity as another site has it: other habits, other prices, and some other editions."""
    rng, record = other.rng, {}
    for a in attributes:
        values = entity[a.name][: 1 if other.habit("first only", 0.4) else None]
        if a.type == "money":
            low, high = other.pick("own prices", [(1, 1), (0.88, 1.15), (1.03, 1.2), (1.03, 1.2), (0.7, 1)])
            values = [f"{float(values[0]) * rng.uniform(low, high):.2f}"]
        elif a.type == "date":
            values = [values[0][:4] if other.habit("year only", 0.2) else spell_date(values[0], other.date_style)]
        elif a is not attributes[0] and (
            rng.random() < other.pick("editions" + a.name, [0, 0.1, 0.4]) or (a.is_long and other.habit("own words"))
        ):
            values = [a.make(rng)]
        elif a.type == "text" and not a.is_long and not (a is attributes[0] and other.habit("same names", 0)):
            values = [_reworded(value, a.name, other) for value in values]
        record[a.name] = values
    return record


def generate(number: int) -> Episode:
    rng = random.Random(f"site {number}")
    trap = TRAPS[number % len(TRAPS)] if number >= CHANCE_SITES else Trap()
    subject = rng.choice(list(filter(trap.suits, SUBJECTS))) if trap.form else SUBJECTS[number % len(SUBJECTS)]
    subject = with_stock_phrases(subject) if trap.habits.get("stock phrases") else subject
    markup, other = Markup(rng, subject, trap.habits), Markup(rng, subject, trap.habits)
    setting = rng.choice(trap.settings) if trap.form else rng.choices(list(SETTINGS), list(SETTINGS.values()))[0]
    every = subject.attributes
    shown = [every[0], *([a for a in every[1:] if rng.random() < markup.pick("shows", [0.85])] or every[1:2])]
    asked = (
        shown
        if setting == "discovery"
        else [every[0], *(a for a in every[1:] if rng.random() < (0.7 if a in shown else 0.5) or a.name in trap.asked)]
    )
    form = trap.form or rng.choices(["detail", "list", "both"], [6, 4, setting in ("copied", "elsewhere")])[0]
    has_children = subject.children is not None and form == "detail" and rng.random() < 0.6
    strangers, pool = [_entity(subject, rng) for _ in range(40)], iter(lambda: _entity(subject, rng), None)
    listed = [
        shown[0],
        *(
            [a for a in shown[1:] if not (a.many and a.is_long) and rng.random() < markup.pick("lists", [0.7])]
            or [a for a in shown[1:] if not a.many][:1]
        ),
    ]
    above = (
        listed[-1]
        if len(listed) > 2
        and not (listed[-1].many or listed[-1].is_long or listed[-1].type == "url")
        and rng.random() < 0.25
        else None
    )
    count = rng.choice([1, 2, 2, 3, 3, 5, 10] if form == "detail" else [1, 1, 2, 3] if form == "list" else [6])
    count = rng.choice(trap.pages) if trap.form == "detail" else count
    kinds = [
        form if form != "both" else "list" if n % 3 == 2 else "detail"
        for n in range(count + (4 if form != "list" else 2))
    ]
    kinds[count:count] = ["other"] * (
        extra := max(rng.choice([0, 1, 1, 3]) * (count > 2), markup.habit("other pages", 0))
    )
    pages, truth, present, templates = [], {}, [], {}
    designs = [markup, *[markup.redesigned()] * markup.habit("two templates", 0)]
    for at, kind in enumerate(kinds):
        markup = designs[at % len(designs)]
        markup.page = name = f"{at}.html"
        markup.is_later = at >= count + extra
        near = [
            _as_shown(one, every, shown, markup)
            for one in (strangers[:4] if markup.habit("bestsellers", 0.3) else rng.sample(strangers, rng.randint(2, 5)))
        ]
        own = [next(pool) for _ in range({"detail": 1, "other": 0}.get(kind, rng.randint(4, 14)))]
        for row in range(1, len(own) if kind == "list" and (above or markup.habit("spans")) else 0):
            if rng.random() < 0.65 or (above and not markup.habit("grouped")):
                own[row][listed[-1].name] = own[row - 1][listed[-1].name]
        records = [_as_shown(entity, every, shown if kind == "detail" else listed, markup) for entity in own]
        if markup.habit("bilingual", 0.3 if subject.is_chinese else 0.06):  # seeds from elsewhere have one half
            for record in records:
                both = [record[every[0].name][0], title(rng) if subject.is_chinese else han(2, 4)(rng)]
                record[every[0].name] = [" ".join(both[:: markup.pick("first script", [1, 1, -1])])]
        if kind == "detail":
            if has_children:
                field, _, inner = subject.children
                records[0][field] = [
                    _as_shown(child, inner, inner[:], markup)
                    | ({inner[-1].name: child[inner[-1].name]} if inner[-1].many else {})
                    for child in own[0][field]
                ]
            body = layouts.detail(markup, shown, records[0] | {f"quoted {n}": v for n, v in own[0].items()}, near)
        elif kind == "list":
            for record, entity in zip(records, own, strict=True):
                record.update({above.name: [markup.spell(above, entity[above.name][0])]} if above else {})
            body = layouts.listing(markup, listed, records, above, near)
        else:
            body = layouts.other_page(markup, shown, near)
        pages.append(Page(name, body))
        truth[name], templates[name] = records, f"{kind} {at % len(designs)}"
        present += zip(own, records, strict=True) if at < count else ()
    asked = listed if setting == "discovery" and form == "list" else asked
    fields = {a.name: Field(type=a.type, many=a.many, core=a is every[0]) for a in asked}
    if has_children:
        fields[subject.children[0]] = Field(
            type="records", fields={a.name: Field(type=a.type, many=a.many) for a in subject.children[2]}
        )
    truth = {name: [{field: r.get(field, []) for field in fields} for r in records] for name, records in truth.items()}
    valued = fields.keys() - {asked[-1].name for _ in range(len(asked) > 2 and markup.habit("unknown field", 0.1))}
    seeds = [
        {n: v if fields[n].many or fields[n].fields else v[0] for n, v in row.items() if v and n in valued}
        for row in _seeds(setting, present, strangers, other, markup)
    ]
    return Episode(
        subject=f"generated {subject.name}",
        site=f"generated {number}",
        setting="seeded" if setting in ("copied", "elsewhere") else setting,
        pages=pages[: count + extra],
        seeds=to_seeds(seeds, fields),
        fields=fields,
        truth=truth,
        unseen_pages=pages[count + extra :],
        kinds=templates,
        above=listed[-1].name
        * bool(above or (markup.habit("spans") and markup.pick("list style", layouts.LIST_STYLES) == "table")),
        is_whole=True,
    )


def _seeds(
    setting: str,
    present: list[tuple[TrueRecord, TrueRecord]],
    strangers: list[TrueRecord],
    other: Markup,
    markup: Markup,
) -> list[TrueRecord]:
    rng, subject = other.rng, other.subject
    every, children = subject.attributes, subject.children[0] if subject.children else ""
    if setting in ("named", "discovery"):
        return []
    if setting == "unseen":
        # Some are in the site's boxes of related records, which must not be taken for its own.
        absent = rng.sample(
            strangers if rng.random() < 0.2 else [_entity(subject, rng) for _ in range(30)],
            rng.choice([1, 3, 5, 5, 25]),
        )
        sources = [Markup(rng, subject, other.fixed) if other.habit("several sources") else other for _ in absent]
        return [
            _as_shown(one, every, every, source) | {children: one.get(children, [])}
            for one, source in zip(absent, sources, strict=True)
        ]
    chosen = rng.sample(
        present, min(len(present), markup.pick("seeds", [1, 1, 2, 3, 3, 6] if setting == "copied" else [3, 6, 20]))
    )
    if setting == "elsewhere":
        entities = [entity for entity, _ in chosen] + rng.sample(strangers, rng.choice([0, 20, 40]))
        return [_respelt(one, every, other) | {children: one.get(children, [])[:3]} for one in entities]
    seeds = []
    for entity, record in chosen:
        # Users know values that this site lacks, and a few of theirs are out of date.
        seed = {a.name: record[a.name] or entity[a.name] * markup.habit("knows more", 0.4) for a in every}
        for a in every[1:]:
            if (
                seed[a.name]
                and len(chosen) > 1
                and a.type in ("number", "money")
                and markup.habit("stale seeds", 0.3)
                and rng.random() < 0.5
            ):
                seed[a.name] = [
                    markup.spell(a, f"{float(entity[a.name][0]) * 1.02 + 0.1:.{2 if a.type == 'money' else 1}f}")
                ]
        if markup.habit("first values only", 0.15):
            seed |= {a.name: seed[a.name][:1] for a in every if not a.is_long}
        seeds.append(seed | {children: record.get(children, [])[: markup.pick("children known", [2, 3, 9])]})
    return seeds + [_as_shown(one, every, every, markup) for one in strangers * markup.habit("more seeds", 0.3)]
