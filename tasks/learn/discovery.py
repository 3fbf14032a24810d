"""A project without seeds: its fields, and records of each site that stand in for seeds.

Both are kept from run to run, so that the table's columns do not change under its users' queries.
"""

from collections.abc import Sequence

from untemplate.schemas.records import FetchedSite
from untemplate.schemas.runs import Discovered
from untemplate.tasks.job import Job
from untemplate.tasks.learn.teacher import proposed_fields
from untemplate.tasks.seed_files import seeds_json
from untemplate.warehouse.pages import PageStore


def discover(job: Job, sites: Sequence[FetchedSite]) -> Discovered:
    known = job.previous.discovered
    if known and not known.declared and job.fields.keys() <= known.fields.keys():  # an upgrade changes no column
        known = known.model_copy(update={"declared": job.fields_digest})
    if known is None or known.declared != job.fields_digest or job.relearn:
        known = Discovered(declared=job.fields_digest, fields=job.fields)
    waiting = [site.site for site in sites if site.site not in known.seeds and _has_news(job, site, known)]
    seeds = {name: file for name, file in known.seeds.items() if name in job.sites}
    if not waiting:
        return known.model_copy(update={"seeds": seeds})
    from untemplate.engine.learn import discover_fields  # slow to import

    stores = {site.site: PageStore(job.workspace, site.site) for site in sites}
    samples = {name: store.sample(store.index()) for name, store in stores.items()}
    found = discover_fields(samples, known.fields or proposed_fields(job, stores), job.project.taxonomy)
    seeds |= {name: job.workspace.keep(seeds_json(found.seeds[name])) for name in waiting if found.seeds[name]}
    return Discovered(declared=known.declared, fields=found.fields, seeds=seeds)


def _has_news(job: Job, site: FetchedSite, known: Discovered) -> bool:
    last = job.last_result(site.site)
    return known is not job.previous.discovered or last is None or (last.version, last.code) != (site.version, job.code)
