"""Which fields, to judge by what they are called, hold a record's name in one language or another."""

import re
from collections.abc import Sequence
from functools import cache

# "Name" and "title" in the languages in which fields are often named.
_NAME_WORDS = frozenset(
    {"name", "title", "titel", "titre", "nom", "nombre", "nome", "titulo", "título", "titolo", "naam", "nazwa"}
    | {"名", "名称", "名稱", "名字", "姓名", "标题", "標題", "片名", "书名", "書名"}
    | {"название", "имя", "名前", "タイトル", "이름", "제목"}
)
# Words that say which of a thing's names a field holds. A language does too.
_QUALIFIERS = frozenset(
    {"original", "originale", "orig", "alt", "alternative", "alternate", "other", "local", "native", "translated"}
    | {"foreign", "official", "common", "scientific", "full", "short", "pinyin", "romaji", "romanized", "hans", "hant"}
    | {"eng", "chi", "zho", "jpn", "kor", "deu", "ger", "fra", "spa", "rus"}
)
_HAN_QUALIFIERS = re.compile(r"[中英日韩韓法德俄外][文语語]|[原译譯别別又]|拼音|繁[体體]|[简簡][体體]")
_WORDS = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+(?![a-z])").findall
_LANGUAGE_CODE = re.compile("[a-z]{2}").fullmatch


def names_among(texts: Sequence[str], first: str) -> list[str]:
    """Those of the text fields that are a name or title, or the first field in another language.

    `title_zh`, `original_title` and `英文名` are. `author_name` is not, nor is `title` beside `name`, as in a
    list of people.
    """
    found = [name for name in texts if _stem(name) in _NAME_WORDS or _stem(name) == _stem(first)]
    if any(name.casefold() == "name" for name in found):
        return [name for name in found if name.casefold() != "title"]
    return found


@cache
def _stem(name: str) -> str:
    """The name without the words that say in which language or variant."""
    words = [word.casefold() for word in _WORDS(_HAN_QUALIFIERS.sub(" ", name))]
    if len(words) > 1:
        words = [word for word in words if not (word in _QUALIFIERS or _LANGUAGE_CODE(word) or word in _languages())]
    return " ".join(words) or name


@cache
def _languages() -> frozenset[str]:
    from babel import Locale  # slow to import

    return frozenset(name.casefold() for code, name in Locale("en").languages.items() if _LANGUAGE_CODE(code))
