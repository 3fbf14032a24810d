"""Fields from example rows. A wrong type is worse than text, so a type needs nearly every value to agree."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from untemplate.engine.tables.values import as_texts, holds_children, is_list
from untemplate.engine.values.folding import fold
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import CHILD_TABLE_COLUMNS, Field, FieldType

# Room for a few cells such as "n/a" in a long column, and for none in a short one.
AGREEMENT = 0.95

_AMOUNT = r"[-−]?(?:\d{1,3}(?:[, ']\d{3})+(?:\.\d+)?|\d{1,3}(?:[. ']\d{3})+(?:,\d+)?|\d+(?:[.,]\d+)?)"
_CURRENCY = r"(?:(?:us|ca?|au?|nz|hk|nt|r)?\$|[€£¥₹₩₽]|[美欧日港]?元|usd|eur|gbp|cny|rmb|jpy|chf|cad|aud)"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_YEAR = r"[12]\d{3}"
_DATE = (
    rf"{_YEAR}([-/.])(?:0?[1-9]|1[0-2])\1{_DAY}|{_DAY}([-/.]){_DAY}\2{_YEAR}|{_YEAR}年\d\d?月(?:{_DAY}日)?"
    rf"|(?:{_DAY}(?:st|nd|rd|th)?[ -])?{_MONTH}[ -](?:{_DAY}(?:st|nd|rd|th)?,? )?{_YEAR}"
)
_DIALLED = r"\+?\(?(?:\d[ ()./-]{0,3}){7,15}"

_ID_NAMES = (
    r"\b(?:isbn|issn|ean|upc|gtin|asin|sku|doi|vin|zip|postcode|postal|code)\b|\w id$|[书编文货]号|[代编条]码|邮编"
)
# A type, the shape of its values, and the words that its name must hold, if the shape alone proves nothing.
_TYPES: list[tuple[FieldType, str, str]] = [
    ("url", r"(?:https?://|www\.)\S+", ""),
    ("phone", _DIALLED, r"\b(?:phone|telephone|tel|mobile|fax)\b|电话|手机|传真"),
    ("id", r"(?=.*\d)\S+(?: \S+)?", _ID_NAMES),
    ("money", rf"{_CURRENCY} ?{_AMOUNT}|{_AMOUNT} ?{_CURRENCY}", ""),
    ("date", _DATE, ""),
    ("date", rf"{_DATE}|{_YEAR}", r"\bdate\b|日期"),
    ("phone", rf"(?=\+\d+[ (-]|(?:\(\d{{3}}\) ?|\d{{3}}[-./])\d{{3}}[-.]\d{{4}}$){_DIALLED}", ""),
    ("id", r"\d{10,}|97[89](?:-?\d){10}|\d{9}x", ""),
    ("money", rf"{_CURRENCY}? ?{_AMOUNT}", r"\b(?:price|cost)\b|价"),
    ("number", rf"{_AMOUNT}(?:e[-+]\d\d?)?", ""),
]


def infer_type(name: str, values: Sequence[str]) -> FieldType:
    texts = [unicodedata.normalize("NFKC", value).lower() for value in values]
    words = re.sub(r"[\W\d_]+", " ", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).strip()
    for kind, shape, hint in _TYPES:
        fits = re.compile(shape).fullmatch
        if texts and re.search(hint, words) and sum(bool(fits(text)) for text in texts) >= AGREEMENT * len(texts):
            # As a number, a code would lose its leading zeros or its last digits.
            is_code = kind == "number" and any(re.match(r"0\d|\d{16}", text) for text in texts)
            return "text" if is_code else kind
    return "text"


def infer_fields(rows: Sequence[Mapping[str, object]]) -> dict[str, Field]:
    """A field for each key that some row fills. It is many-valued if some row gives it a list.

    Lists of dicts give a records field.
    """
    columns: dict[str, list[object]] = {}
    for row in rows:
        for name, value in row.items():
            columns.setdefault(str(name), []).append(value)
    filled = {name: texts for name, cells in columns.items() if (texts := list(filter(None, map(as_texts, cells))))}
    filled.pop("entity_id", None)  # an export, used as seeds
    fields = {
        name: _records_field(name, columns[name])
        if any(map(holds_children, columns[name]))
        else Field(
            type=infer_type(name, [text for texts in cells for text in texts]), many=any(map(is_list, columns[name]))
        )
        for name, cells in filled.items()
    }
    filled = {name: cells for name, cells in filled.items() if fields[name].type != "records"}
    # The first field is core by default, which suits neither a table's own row numbers nor a column with gaps.
    fullest = max(map(len, filled.values()), default=0)
    suited = [name for name, cells in filled.items() if len(cells) >= AGREEMENT * fullest and not _numbers_rows(name)]
    if suited and suited[0] != next(iter(filled)):
        fields[suited[0]] = fields[suited[0]].model_copy(update={"core": True})
    return fields


def _records_field(name: str, cells: list[object]) -> Field:
    children = [
        child for cell in cells if isinstance(cell, list | tuple) for child in cell if isinstance(child, Mapping)
    ]
    for child in children:
        if inner := next((key for key, value in child.items() if holds_children(value)), None):
            raise InputError(
                f'"{name}.{inner}" holds records, but records nest only one level deep. '
                "Give it as a list of texts, or declare the fields without it."
            )
    fields: dict[str, Field] = {}
    for key, field in infer_fields(children).items():
        if key.casefold() in CHILD_TABLE_COLUMNS:  # a footballer's position is not the child's place in its list
            key, field = f"{name}_{key}", field.model_copy(update={"aliases": (key,)})
        if key.strip() and key.casefold() not in map(str.casefold, fields):
            fields[key] = field
    return Field(type="records", fields=fields) if fields else Field(many=True)


def _numbers_rows(name: str) -> bool:
    return name.strip().lower() in ("id", "#", "no", "no.", "index", "row", "序号")
