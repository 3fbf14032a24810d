"""Records that arrive while their site is in trouble. They are published, but their values may not be good ones."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import pyarrow as pa

from untemplate.schemas.guard import NEWCOMERS
from untemplate.tasks.guard.night import Finding, Night


def trusting_tonight(findings: Sequence[Finding], night: Night) -> list[Finding]:
    """If nothing is wrong but that newcomers are read differently, it is their first reading that was wrong.

    That is likely and not certain, so the finding stays as a doubt. Pages that are gone say nothing of the others.
    """
    faults = [finding for finding in findings if finding.holds and finding.kind != "lost"]
    if not all(finding.is_relative and finding.records.keys() <= night.newcomers for finding in faults):
        return list(findings)
    return [_as_doubt(finding) if finding in faults else finding for finding in findings]


def _as_doubt(finding: Finding) -> Finding:
    return replace(finding, kind="shifted", holds=False, what=f"{finding.what} that were first read on a bad night")


def keep_newcomers(night: Night, arrived: Collection[int]) -> str | None:
    """The file of NEWCOMERS for a site that is still in trouble."""
    ids = sorted(night.newcomers.union(arrived))
    return night.job.workspace.keep(pa.table([ids], NEWCOMERS.names).cast(NEWCOMERS)) if ids else None
