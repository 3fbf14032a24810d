"""Which of the sources on a command line make up one site, and what it is called."""

import glob
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from untemplate.cli.output import DEFAULT_OUT
from untemplate.engine.tables import is_table
from untemplate.schemas.project import is_url, locate_source
from untemplate.tasks.fetch.sources import SourceFile, is_url_list, list_files, why_no_page

# Two folders of one page each may be two sites. This many are one, as in books/*/index.html.
LONE_PAGES = 3


def group_sources(sources: Sequence[str], project: Path) -> dict[str, list[str]]:
    """Each site's sources, as URLs or absolute paths. Files of one page each are one site for each folder."""
    located = [locate_source(name, Path.cwd(), "source") for source in sources for name in _expanded(source)]
    homes = _homes([source for source in located if _is_one_page(source)])
    groups: dict[str, list[str]] = {}
    for source in dict.fromkeys(located):
        groups.setdefault(homes.get(source, source), []).append(source)
    sites: dict[str, list[str]] = {}
    for home, members in groups.items():
        is_whole = len(members) > 1 and _is_whole_folder(home, members, project)
        name = _unused_name(home if len(members) > 1 else members[0], {name.casefold() for name in sites})
        sites[name] = [home] if is_whole or home in members else members
    return sites


def _expanded(source: str) -> list[str]:
    """Windows leaves a pattern to the program, and so do quotes."""
    if is_url(source) or os.path.lexists(source):
        return [source]
    return sorted(glob.glob(source, recursive=True)) or [source]  # noqa: PTH207 (the pattern may be absolute)


def _is_one_page(source: str) -> bool:
    return not (
        is_url(source) or is_table(source) or is_url_list(source) or SourceFile(source, source, True).holds_many
    )


def _homes(pages: Sequence[str]) -> dict[str, str]:
    """The outermost folder that each page shares with others."""
    counts = Counter(Path(page).parent for page in pages)
    lone = Counter(folder.parent for folder, count in counts.items() if count == 1)
    folders = {*counts, *(folder for folder, count in lone.items() if count >= LONE_PAGES)}
    return {page: str(next(folder for folder in reversed(Path(page).parents) if folder in folders)) for page in pages}


def _is_whole_folder(folder: str, pages: Sequence[str], project: Path) -> bool:
    """Then the folder is the better source, since pages that are added to it later count too."""
    named = set(pages)
    others = (file.name for file in list_files(folder, DEFAULT_OUT) if file.path not in named)
    return not project.absolute().is_relative_to(folder) and all(map(why_no_page, others))


def _unused_name(source: str, taken: set[str]) -> str:
    if is_url(source):
        base = (urlsplit(source).hostname or "").removeprefix("www.")
    else:
        base = Path(source).name if Path(source).is_dir() else re.sub(r"\.(tar|warc)$", "", Path(source).stem)
    name, number = base or "site", 1
    while name.casefold() in taken:
        name = f"{base or 'site'}-{(number := number + 1)}"
    return name
