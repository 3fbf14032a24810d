"""What the commands say of the teacher's work."""

from collections.abc import Sequence

from untemplate.cli.output import count, say
from untemplate.schemas.teacher import TeacherUsage

FILES_SHOWN = 3


def show_usage(usages: Sequence[TeacherUsage]) -> None:
    """One line for all sites, and what a dry run would send."""
    if unsent := [file for usage in usages for file in usage.unsent]:
        say(f"A run would start with {count(len(unsent), 'request')} to the teacher. None was sent; see:", indent=2)
        for file in unsent[:FILES_SHOWN]:
            say(file, "dim", indent=4)
        if len(unsent) > FILES_SHOWN:
            say(f"and {len(unsent) - FILES_SHOWN:,} more beside them", "dim", indent=4)
    elif usages:
        sent, read = sum(usage.input_tokens for usage in usages), sum(usage.output_tokens for usage in usages)
        tokens = f", {sent:,} tokens in and {read:,} out" if sent else ""
        say(f"Teacher: {count(sum(usage.requests for usage in usages), 'request')}{tokens}.", indent=2)


def show_teachers(usages: Sequence[TeacherUsage]) -> None:
    """Outside a run there are no alerts to tell of a fault."""
    show_usage(usages)
    for fault in dict.fromkeys(usage.fault for usage in usages if usage.fault):
        say(fault, "yellow", indent=2)
