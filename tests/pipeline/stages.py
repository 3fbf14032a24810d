"""Nights without a warehouse: fetch, learn, extract and guard, which cost a fraction of a whole run."""

from typing import NamedTuple

import pyarrow.compute as pc
from pipeline.shops import Shops, by_title

from untemplate.engine.values import parse_number
from untemplate.flows.runner import DirectRunner
from untemplate.flows.site_stages import SiteStages
from untemplate.flows.tally import Tally
from untemplate.schemas.runs import State
from untemplate.tasks.job import Job
from untemplate.tasks.preflight import check_inputs
from untemplate.tasks.publish.alerts import site_alerts
from untemplate.tasks.publish.assembly import make_current
from untemplate.tasks.reported import note_dry_run
from untemplate.warehouse import Workspace
from untemplate.warehouse.database import scratch
from untemplate.warehouse.snapshots import save_snapshot
from untemplate.warehouse.verdicts import apply_verdicts


class Night(NamedTuple):
    sites: dict  # SiteResult by name
    alerts: list  # the new ones

    @property
    def needs_a_look(self):
        return bool(self.alerts) or any(site.summary.needs_a_look for site in self.sites.values())

    @property
    def held(self):
        return [(symptom.kind, symptom.field) for site in self.sites.values() for symptom in site.summary.held]


class Stages(Shops):
    def night(self, **options):
        out = str(self.out)
        self.job = job = Job(check_inputs(self.write(), out), out, **options)
        reading, workspace = SiteStages(job, DirectRunner(), Tally(), may_pool=False), job.workspace
        results = reading.read(reading.fetch())
        pages = workspace.read_tables(
            [result.pages for result in results], workspace.read_table(results[0].pages).schema
        )
        with scratch(pages=pages) as db:
            alerts, troubles = site_alerts(job, db, results)
        self.raised = getattr(self, "raised", {})
        known = {key for key, run_id in self.raised.items() if run_id < job.run_id}
        self.last = Night(
            {result.summary.name: result for result in results}, [a for a in alerts if a.key not in known]
        )
        if job.dry_run:
            for result in results:
                note_dry_run(job, result)
            return self.last
        self.raised = {key: self.raised[key] for key in known} | {alert.key: job.run_id for alert in self.last.alerts}
        save_snapshot(workspace, job.previous)
        make_current(workspace, State(run_id=job.run_id, fields=job.fields, sites=self.last.sites, troubles=troubles))
        return self.last

    def facts(self, site="shop"):
        """Of the last night, with the verdicts applied."""
        workspace = Workspace(self.out)
        return apply_verdicts(workspace, workspace.read_table(self.last.sites[site].facts), self.job.fields)

    def texts(self, site="shop", stale=None):
        """The site's records as its pages spell them, in the order of their titles."""
        rows = {}
        for fact in self.facts(site).to_pylist():
            if stale in (None, fact["stale"]):
                rows.setdefault(fact["record_id"], {})[fact["field"]] = fact["value"]
        return by_title(rows.values())

    def rows(self, site="shop", stale=None):
        """The site's records as the merged table would type them."""
        facts, rows = self.facts(site), {}
        for fact in (facts if stale is None else facts.filter(pc.field("stale") == stale)).to_pylist():
            value, kind = fact["value"], self.job.fields[fact["field"]].type
            if kind in ("money", "number"):
                number = parse_number(value, is_money=kind == "money")
                value = None if number is None else float(number)
            if value is not None:
                rows.setdefault(fact["record_id"], {})[fact["field"]] = value
        return list(rows.values())
