"""Hold back values that a run would lose or change wholesale, whatever the cause."""

from untemplate.tasks.guard.holding import guard_site

__all__ = ["guard_site"]
