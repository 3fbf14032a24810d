"""A question's mentions in their order, and which stands next to which."""

from collections.abc import Container, Sequence

from untemplate.engine.questions.catalogue import NotUnderstood
from untemplate.engine.questions.mentions import Mention

# Words that only link others. Every other mention must find a use, or the question is declined.
LINKS = frozenset({"filler", "of", "in", "by", "with", "and", "to", "which", "who", "whether"})


class TaggedSentence:
    def __init__(self, mentions: Sequence[Mention]) -> None:
        self.mentions = list(mentions)

    def unused(self, *roles: str) -> list[Mention]:
        return [mention for mention in self.mentions if mention.role in roles and not mention.is_used]

    def take(self, *roles: str) -> Mention | None:
        return used(next(iter(self.unused(*roles)), None))

    def before(self, mention: Mention, *roles: str, over: Container[str] = LINKS) -> Mention | None:
        """The nearest mention before, skipping the roles in `over`, if it has one of the `roles`."""
        return _nearest(self.mentions[: self.mentions.index(mention)][::-1], roles, over)

    def after(self, mention: Mention, *roles: str, over: Container[str] = LINKS) -> Mention | None:
        return _nearest(self.mentions[self.mentions.index(mention) + 1 :], roles, over)

    def between(self, first: Mention, second: Mention) -> list[Mention]:
        return self.mentions[self.mentions.index(first) + 1 : self.mentions.index(second)]

    def refuse_leftovers(self) -> None:
        harmless = {*LINKS, "entity", "verb"}
        if left := [mention.text for mention in self.mentions if not mention.is_used and mention.role not in harmless]:
            raise NotUnderstood(f'It is not clear what "{left[0]}" applies to.')


def used(mention: Mention | None) -> Mention | None:
    if mention:
        mention.is_used = True
    return mention


def _nearest(mentions: Sequence[Mention], roles: Container[str], over: Container[str]) -> Mention | None:
    found = next((mention for mention in mentions if mention.role in roles or mention.role not in over), None)
    return found if found and found.role in roles else None
