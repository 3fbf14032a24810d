"""A project without seeds, in which what the user pointed at meets what was discovered."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from untemplate.engine.values.folding import key
from untemplate.schemas.fields import Field, Fields, core_fields
from untemplate.schemas.records import DISCOVERY, Seed
from untemplate.schemas.review import Entry, parent_of
from untemplate.schemas.runs import Discovered
from untemplate.tasks.seed_files import read_seeds_json
from untemplate.warehouse.verdicts.current import Renamer
from untemplate.warehouse.verdicts.fields import TaughtField, taught_in, with_taught
from untemplate.warehouse.verdicts.log import entries, in_force, whole_log
from untemplate.warehouse.verdicts.old_formats.page_teachings import last_teachings
from untemplate.warehouse.verdicts.pointing import overruled_sites, pointed_pages, points_of, restricted_sites
from untemplate.warehouse.workspace import Workspace


class TaughtTable(NamedTuple):
    fields: dict[str, Field]
    ignored: dict[str, tuple[str, ...]]  # by site, the fields that it is not to give


def taught_table(reviewed: Workspace, workspace: Workspace, discovered: Discovered, is_declared: bool) -> TaughtTable:
    """`reviewed` has the log, and `workspace` the discovered seeds. Fields that the project declares all stay."""
    whole = whole_log(reviewed)
    log, taught = in_force(whole), taught_in(whole)
    if is_declared:
        return TaughtTable(with_taught(discovered.fields, taught), {})
    if kept := _kept_everywhere(log, with_taught(discovered.fields, taught)):
        return TaughtTable(kept, {})

    restricted, found = restricted_sites(log), _with_new_names(log, discovered.fields, taught)
    pointed = _mentions(log, with_taught(found, taught))
    if restricted:
        used = {name for names in pointed.values() for name in names}
        for site in discovered.seeds.keys() - restricted:
            seeds = read_seeds_json(workspace.read_bytes(discovered.seeds[site]), DISCOVERY)
            used |= {name for seed in seeds for name in (*seed.values, *seed.children)}
    else:
        used = set(found)
    core = core_fields(found)
    unnamed = [pointed.get(site, []) for site in sorted(restricted) if set(core).isdisjoint(pointed.get(site, []))]
    new_core = _new_core(unnamed, found, taught)
    found = {name: field for name, field in found.items() if name in used or (name in core and not new_core)}
    fields = _named_by(new_core, core, found, taught) if new_core else with_taught(found, taught)

    pointed, own = _mentions(log, fields), {parent_of(each.name) for each in taught}
    optional = [name for name in fields if name not in own and name not in core_fields(fields)]
    ignored = {site: tuple(name for name in optional if name not in pointed.get(site, ())) for site in restricted}
    return TaughtTable(fields, ignored)


def _with_new_names(log: Sequence[Entry], found: Fields, taught: Sequence[TaughtField]) -> dict[str, Field]:
    """A taught field takes the column of a discovered one, if all that was pointed at for it is that one's values."""
    overruled = overruled_sites(log)
    # Pointing of formats 1 and 2 keeps the columns that it gave.
    steps = points_of([entry for entry in log if not entry.teaching])
    points = [point for _, point in steps if point.does != "remove" and point.site not in overruled]
    unclaimed = found.keys() - {point.field for point in points}
    heirs: dict[str, TaughtField] = {}
    for own in taught:
        holders = [
            {name for name, texts in point.extracted.values.items() if key(point.text) in map(key, texts)}
            for point in points
            if point.field == own.key and point.extracted
        ]
        holders = [names for names in holders if names.isdisjoint({own.name, *own.field.aliases})]
        same = unclaimed.intersection(*holders) if holders and not own.parent and own.name not in found else set()
        if len(same) == 1 and found[name := same.pop()].many == own.field.many:
            heirs.setdefault(name, own)
    fields = {}
    for name, field in found.items():
        if heir := heirs.get(name):
            inherited = {"aliases": (*heir.field.aliases, name, *field.aliases), "core": heir.field.core or field.core}
            fields[heir.name] = heir.field.model_copy(update=inherited)
        else:
            fields[name] = field
    return fields


def _mentions(log: Sequence[Entry], fields: Fields) -> dict[str, list[str]]:
    """By site, the fields that were pointed at, in that order. A records field stands for its children's."""
    renamer = Renamer(fields)
    mentions: dict[str, dict[str, None]] = {}
    for _, point in points_of(log):
        if name := renamer.name(point.field if point.child is None else parent_of(point.field)):
            mentions.setdefault(point.site, {})[name] = None
    return {site: list(names) for site, names in mentions.items()}


def _new_core(unnamed: Iterable[list[str]], found: Fields, taught: Sequence[TaughtField]) -> str | None:
    """The field that the user made core. Or else, if a site is left without a name, the first text pointed at there."""
    own = {each.name: each for each in taught if not each.parent and each.name not in found}
    if chosen := [name for name, each in own.items() if each.field.core]:
        return chosen[0]
    fields = {**found, **{name: each.field for name, each in own.items()}}
    for names in unnamed:
        if texts := [name for name in names if name in fields and fields[name].type in ("text", "id")]:
            if texts[0] in found:
                return texts[0]
            return min(own.keys() & texts, key=lambda name: own[name].declared.rank)
    return None


def _named_by(core: str, old: Collection[str], found: Fields, taught: Sequence[TaughtField]) -> dict[str, Field]:
    """A taught core takes the discovered one's column, so that the other sites keep their records and names."""
    if core in found:
        return with_taught({core: found[core], **found}, taught)
    marked = [
        replace(each, field=each.field.model_copy(update={"core": True})) if each.name == core else each
        for each in taught
    ]
    fields = with_taught({}, [each for each in marked if parent_of(each.name) not in found])
    aliases = (*fields[core].aliases, *(name for name in old if name in found))
    fields[core] = fields[core].model_copy(update={"aliases": aliases})
    return with_taught(fields | {name: field for name, field in found.items() if name not in old}, taught)


def _kept_everywhere(log: Sequence[Entry], fields: Fields) -> dict[str, Field]:
    """In formats 1 and 2, keeping only the pointed fields held for all sites. It does until it is set again."""
    said = [entry for entry in log if entry.teaching or entry.restriction]
    if not said or not said[-1].teaching or not said[-1].teaching.only:
        return {}
    cells = (cell for each in last_teachings(log) for example in each.examples for cell in example.pointed.cells())
    then = [field if child is None else parent_of(field) for field, child, _ in cells]
    since = _mentions([entry for entry in log if not entry.teaching], fields).values()
    names = [*map(Renamer(fields).name, then), *(name for some in since for name in some)]
    return {name: fields[name] for name in names if name and name in fields}


def discovered_seeds(
    reviewed: Workspace, site: str, seeds: Iterable[Seed], fields: Fields, ignored: Collection[str]
) -> list[Seed]:
    """A site's discovered seeds under today's names, without what the user's pointing wins over."""
    log, renamer = entries(reviewed), Renamer(fields)
    if site in overruled_sites(log):
        return []
    rows = (row for rows in pointed_pages(log, fields, site).values() for row in rows)
    pointed = {name if child is None else parent_of(name) for row in rows for name, child, _ in row.record().cells()}
    kept = fields.keys() - pointed - set(ignored)
    trimmed = (
        replace(
            seed,
            values={name: found for name, found in renamer.keys(seed.values).items() if name in kept},
            children={name: found for name, found in renamer.keys(seed.children).items() if name in kept},
        )
        for seed in seeds
    )
    return [seed for seed in trimmed if seed.values or seed.children]
