"""The second pass: a site that is unsure of fields is learned again, guided by the sites that are sure of them.

A run takes these steps in separate tasks. It needs `guides_for` on nights when nothing is learned, so this module
stands outside the learner, which is slow to import.
"""

from collections.abc import Callable, Collection, Mapping, Sequence

from untemplate.schemas.wrapper import WrapperSpec

# The wrappers of so many other sites say enough of what the fields are called and what they are like.
MOST_GUIDES = 20


def guides_for(known: Collection[str], sure: Mapping[str, Collection[str]]) -> list[str]:
    """The sites that are sure of a field beyond the known ones. `sure` has each site's sure fields."""
    return [site for site, fields in sure.items() if any(name not in known for name in fields)][:MOST_GUIDES]


def is_surer(second: WrapperSpec, first: WrapperSpec) -> bool:
    """A second pass counts only if more of its values can be expected to be right."""
    return second.expected_right > first.expected_right


def after_second_pass(
    site: str, first: Mapping[str, WrapperSpec], learn: Callable[[Sequence[WrapperSpec]], WrapperSpec]
) -> WrapperSpec:
    """One site's better wrapper. `first` has every site's first one, and `learn` learns this site with guides."""
    sure = {name: wrapper.sure_fields for name, wrapper in first.items()}
    if not (guides := guides_for(sure[site], sure)):
        return first[site]
    second = learn([first[name] for name in guides])
    return second if is_surer(second, first[site]) else first[site]
