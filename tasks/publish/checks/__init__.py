"""The project's own rules, run on each new warehouse."""

from untemplate.tasks.publish.checks.running import run_checks
from untemplate.tasks.publish.checks.validation import validate_checks

__all__ = ["run_checks", "validate_checks"]
