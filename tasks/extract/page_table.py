"""A site's rows of the `pages` table: what became of each stored page, and why."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.arrow.pages import PAGES
from untemplate.schemas.wrapper import WrapperSpec
from untemplate.tasks.job import Job
from untemplate.tasks.page_classes import page_classes


def page_table(job: Job, site: str, read: pa.Table, spec: WrapperSpec) -> pa.Table:
    names, templates = read["page"].to_pylist(), _template_ids(read)
    records = pc.fill_null(read["records"], 0).to_pylist()
    statuses, reasons = read["status"].to_pylist(), pc.coalesce(read["fault"], read["reason"]).to_pylist()
    why = {template.id: template.reason for template in spec.templates}
    for row, fault in enumerate(read["fault"].to_pylist()):
        statuses[row] = statuses[row] or _status(fault, records[row])
        if statuses[row] == "no records" and not reasons[row]:
            reasons[row] = _why_no_records(spec, names[row], why.get(templates[row] or ""))
    classes = page_classes(job.main_workspace, site, zip(names, templates, records, strict=True))
    columns = {name: read[name] for name in ("page", "relevance", "language", "digest", "fetched_at")}
    columns |= {
        "site": [site] * len(read),
        "template_id": templates,
        "status": statuses,
        "reason": reasons,
        "records": records,
        "class": [classes.get(name) if template else None for name, template in zip(names, templates, strict=True)],
    }
    return pa.table(columns, schema=PAGES)


def _template_ids(read: pa.Table) -> list[str | None]:
    """The pages that fit no template of the wrapper are clustered among themselves."""
    templates: list[str | None] = read["template_id"].to_pylist()
    signatures = read["signature"].to_pylist()
    if unfit := [row for row, signature in enumerate(signatures) if signature]:
        from untemplate.engine.template.cluster import name_templates

        for row, name in zip(unfit, name_templates([signatures[row] for row in unfit]), strict=True):
            templates[row] = name
    return templates


def _status(fault: str | None, records: int) -> str:
    if fault:
        return "skipped"
    return "extracted" if records else "no records"


def _why_no_records(spec: WrapperSpec, page: str, template_reason: str | None) -> str:
    if any(re.search(pattern, page) for pattern in spec.ignored):
        return "Its name matches ignore_pages."
    return template_reason or spec.reason or "It fits no template that has rules."
