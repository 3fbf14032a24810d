"""Which fields a wrapper reads at places that the page calls by a field's name, in a label, a header or a class."""

from collections import defaultdict
from collections.abc import Iterator

from untemplate.engine.values.folding import key, words
from untemplate.schemas.fields import Fields, leaf_fields
from untemplate.schemas.wrapper import Locator, WrapperSpec
from untemplate.tasks.facts import renamings


class PlaceNames:
    def __init__(self, spec: WrapperSpec, fields: Fields) -> None:
        spellings = {name: set(map(key, (name, *leaf.aliases))) for name, leaf in leaf_fields(fields).items()}
        renamed = renamings({rule.field for _, rule in spec.rules}, fields)
        # By field and template: the fields whose names its places have.
        self._called: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for template, rule in spec.rules:
            if rule.basis == "pinned":
                continue  # the user knows better than the page
            said = {key(rule.locator.label or rule.locator.column or ""), *class_words(rule.locator)}
            called = self._called[renamed.get(rule.field, rule.field)][template.id]
            called.update(name for name in spellings if spellings[name] & said)

    def is_at_home(self, name: str) -> bool:
        """Whether every template reads the field where the page has its name."""
        return bool(self._called[name]) and all(name in called for called in self._called[name].values())

    def taken_from(self, last: "PlaceNames") -> set[tuple[str, str]]:
        """The pairs of which one is newly read under the other's name, in a place that the other used to have."""
        return {
            (min(name, owner), max(name, owner))
            for name, owner in set(self._usurpations()).difference(last._usurpations())
            if any(owner in called for called in last._called[owner].values())
        }

    def _usurpations(self) -> Iterator[tuple[str, str]]:
        for name, by_template in list(self._called.items()):
            for template, called in by_template.items():
                for owner in () if name in called else called:
                    own_places = self._called[owner].get(template)
                    if own_places is not None and owner not in own_places:
                        yield name, owner


def class_words(locator: Locator) -> set[str]:
    return set(words(locator.css.rpartition(" ")[2].partition(".")[2].replace("_", " ")))
