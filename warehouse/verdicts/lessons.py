"""The verdicts that bear on a site's rules: when to learn it again, and which changes the user meant by an undo."""

from collections.abc import Iterable
from typing import NamedTuple

from untemplate.schemas.fields import Fields, core_fields, leaf_fields
from untemplate.schemas.review import Verdict
from untemplate.warehouse.verdicts.current import Renamer
from untemplate.warehouse.verdicts.log import entries, standing, whole_log
from untemplate.warehouse.verdicts.memory import SiteLessons, VerdictLesson, last_memory
from untemplate.warehouse.verdicts.pointing import overruled_sites, pointed_pages, pointed_verdicts, restricted_sites
from untemplate.warehouse.workspace import Workspace, digest


class Disputes(NamedTuple):
    key: str  # changes when there is a reason to learn the site again
    fields: set[str]  # whose rules are in doubt, so that their last values are no guide


class MeantChanges(NamedTuple):
    """What the guard lets pass on unchanged pages, since the user asked for it."""

    changed: set[str]  # fields whose lessons were taken back
    emptied: set[str]  # those that may have no rule without them
    is_whole_site: bool  # the records themselves are others

    def covers(self, field: str, is_loss: bool) -> bool:
        return self.is_whole_site or field in (self.emptied if is_loss else self.changed)


def site_verdicts(workspace: Workspace, site: str, fields: Fields) -> list[Verdict]:
    """Those on what a site's rules read, with what was pointed at, oldest first."""
    log, leaves = entries(workspace), leaf_fields(fields)
    judged = [
        verdict
        for verdict in standing(log).values()
        if verdict.item.record.site == site
        and verdict.item.record.rules  # a table has none
        and not (verdict.item.other or verdict.is_unshown)
    ]
    dated = [(verdict.entry, verdict) for verdict in Renamer(fields).verdicts(judged)]
    for rows in pointed_pages(log, fields, site).values():
        last = max(row.last_entry for row in rows)
        dated += [(last, verdict) for row in rows for verdict in pointed_verdicts(row, leaves)]
    return [verdict for _, verdict in sorted(dated, key=lambda pair: pair[0])]


def doubted_fields(verdicts: Iterable[Verdict]) -> set[str]:
    return {v.item.field for v in verdicts if v.item.field and (v.answer == "wrong" or v.item.queue == "teach")}


def disputes(workspace: Workspace, site: str, fields: Fields) -> Disputes:
    """Confirmations alone are no reason to learn again, but they count for a field that is in doubt."""
    verdicts = site_verdicts(workspace, site, fields)
    doubted = doubted_fields(verdicts)
    counted = [
        [v.item.id, v.answer, v.correction] for v in verdicts if not v.is_confirmation or v.item.field in doubted
    ]
    return Disputes(digest(counted), doubted | meant_changes(workspace, site, fields).changed)


def site_lessons(workspace: Workspace, site: str, fields: Fields) -> SiteLessons:
    lessons = {}
    for verdict in site_verdicts(workspace, site, fields):
        item = verdict.item
        fills = item.queue == "teach" or verdict.answer == "missed"
        if item.field and (fills or verdict.answer == "wrong"):
            key = digest(item.record.page, fills, verdict.correction or [item.value])
            lessons[key] = VerdictLesson(field=item.field, fills=fills)
    log = entries(workspace)
    return SiteLessons(
        lessons=lessons, is_overruled=site in overruled_sites(log), is_restricted=site in restricted_sites(log)
    )


def meant_changes(workspace: Workspace, site: str, fields: Fields) -> MeantChanges:
    """What follows from the lessons that were taken back since the last run, or from pointing that overrules it."""
    if not whole_log(workspace):
        return MeantChanges(set(), set(), False)
    then, now = last_memory(workspace).sites.get(site, SiteLessons()), site_lessons(workspace, site, fields)
    renamer = Renamer(fields)
    withdrawn = [lesson for key, lesson in then.lessons.items() if key not in now.lessons]
    changed = {name for lesson in withdrawn if (name := renamer.name(lesson.field))}
    emptied = {name for lesson in withdrawn if lesson.fills and (name := renamer.name(lesson.field))}
    is_whole_site = (then.is_overruled, then.is_restricted) != (now.is_overruled, now.is_restricted)
    is_whole_site |= then.is_overruled and not emptied.isdisjoint(core_fields(fields))
    return MeantChanges(changed, emptied, is_whole_site)
