import datetime

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook
from xlsxwriter import Workbook

from untemplate.engine.tables import read_table, table_facts, write_rows
from untemplate.engine.values import column_notation, typed_key
from untemplate.schemas.arrow.shared import FACTS
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field
from untemplate.schemas.project import Project
from untemplate.schemas.wrapper import Locator
from untemplate.tasks.inputs import infer_table_fields, load_inputs, read_seeds

FIELDS = {"title": Field(), "author": Field(many=True), "isbn": Field(type="id", aliases=("书号",))}
HEADER = "title,author,isbn\n"
BODY = '"Maps, Roads",Ada Ash|Luis Nor,0306406152\nWinter Orchard,,0198526636\nSalt,Mina Kes,0140449132\n'
CLEAN = HEADER + BODY
ROWS = [
    {"title": "Maps, Roads", "author": "Ada Ash|Luis Nor", "isbn": "0306406152"},
    {"title": "Winter Orchard", "author": None, "isbn": "0198526636"},
    {"title": "Salt", "author": "Mina Kes", "isbn": "0140449132"},
]


def separated(mark):
    return CLEAN.replace(",", mark).replace(f'"Maps{mark} Roads"', "Maps, Roads")


AS_SAVED = {
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "sep line": "sep=;\n" + separated(";"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "title": "My books\n\n" + CLEAN,
    "padded title": "Title,,\n,,\n" + CLEAN,
    "notes": "Exported:,2024-01-05\nBy,me\n\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",0", ", 0").replace("\n", "  \n").replace("Winter ", "Winter\xa0"),
    "index column": "," + HEADER + "".join(f"{n},{line}\n" for n, line in enumerate(BODY.splitlines())),
    "codes as formulas": CLEAN.replace("0306406152", '="0306406152"'),
    "error mark": CLEAN.replace(",,", ",#N/A,"),
    "units": HEADER + "-,,digits\n" + BODY,
    "code fence": f"Here is the table:\n```csv\n{CLEAN}```\nAnything else?\n",
    "markdown table": "# Books\n\n| title | author | isbn |\n|---|:--|--:|\n"
    + "".join("| " + " | ".join((cell or "").replace("|", "\\|") for cell in row.values()) + " |\n" for row in ROWS),
    "two files joined": CLEAN.replace("Salt", HEADER + "Salt"),
    "total": CLEAN + "Total,3,\n",
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="books.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("fields", [FIELDS, None], ids=["declared", "undeclared"])
@pytest.mark.parametrize("variant", AS_SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(saved, variant, fields):
    assert read_table(saved(AS_SAVED[variant]), fields).to_pylist() == ROWS


@pytest.mark.parametrize("header", ["TITLE, Author ,I.S.B.N.\n", "ｔｉｔｌｅ,Author (full name),書號\n"])
def test_columns_find_their_fields_through_case_units_and_aliases(saved, header):
    assert read_table(saved(header + BODY), FIELDS).to_pylist() == ROWS


@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        ("gbk", ["红楼梦", "曹雪芹"]),
        ("gbk", ["镕基讲话实录", "张喆"]),
        ("gbk", ["活着", "Yu Hua"]),
        ("cp1252", ["Café Müller", "Zoë’s"]),
        ("cp1252", ["Größe", "José Muñoz"]),
        ("cp1252", ["£12", "Smith"]),
        ("utf-16", ["红楼梦", "Zoë"]),
        ("utf-8-sig", ["红楼梦", "Zoë"]),
        ("utf-8", ["daní maison", "Café"]),
        ("utf-8", ["變臉 Face/Off", "®™©±§"]),
        ("utf-8", ["é", "éé"]),
    ],
)
def test_encodings(saved, encoding, values):
    path = saved(f"title,author\r\n{','.join(values)}\r\n".encode(encoding))
    assert list(read_table(path).to_pylist()[0].values()) == values


def test_a_single_column_may_hold_other_separators(saved):
    assert read_table(saved("title\nOne; two\nThree\nFour\n"))["title"].to_pylist() == ["One; two", "Three", "Four"]


def test_a_workbook_gives_its_table_sheet_with_numbers_and_dates_as_text(tmp_path):
    with Workbook(tmp_path / "books.XLSX") as book:
        book.add_worksheet("Cover").write_row(0, 0, ["Prepared for the shop"])
        sheet = book.add_worksheet("Data")
        sheet.write_row(0, 1, ["Stock list"])
        sheet.write_row(2, 1, ["Title", "ISBN", "price", "day"])
        sheet.write_row(3, 1, ["Salt", 9780140449136, 0.1 + 0.2])
        sheet.write_datetime(3, 4, datetime.date(2020, 11, 2), book.add_format({"num_format": "d/m/yy"}))
    expected = {"Title": "Salt", "ISBN": "9780140449136", "price": "0.3", "day": "2020-11-02"}
    assert read_table(tmp_path / "books.XLSX").to_pylist() == [expected]


def test_json_lists_are_values_and_their_bars_are_text(saved):
    path = saved('{"title": 1984, "author": ["A|B", "C"]}\n\n{"Other": 1, "title": "x", "author": "D|E"}\n', "b.jsonl")
    assert [seed.values for seed in read_seeds(path, FIELDS)] == [
        {"title": ("1984",), "author": ("A|B", "C")},
        {"title": ("x",), "author": ("D", "E")},
    ]


def test_what_a_spreadsheet_did_to_typed_values_is_undone_or_reported(saved, caplog):
    fields = {"price": Field(type="money"), "day": Field(type="date"), "isbn": Field(type="id")}
    table = read_table(saved("price,day,isbn\n1.25E+01,44137,9.78031E+012\n3,01/02/2020,12\n"), fields)
    assert table.to_pydict() == {"price": ["12.5", "3"], "day": ["2020-11-02", "01/02/2020"], "isbn": [None, "12"]}
    assert "rounded 1 values" in caplog.text


def test_a_misspelt_column_is_reported(saved, caplog):
    read_table(saved("title,auther\nSalt,Mina\n"), FIELDS)
    assert 'Did you mean "author"?' in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.csv", "", "is empty"),
        ("b.csv", HEADER, "no records"),
        ("b.csv", "a,b\n1,2\n", "no column is one of title, author, isbn"),
        ("b.csv", CLEAN + "Maps, Roads,Ada,1\n", "row 5: 4 cells, but the header has 3"),
        ("b.csv", HEADER + '"Open,Ada,1\nSalt,Mina,2\n', "row 2: a quoted cell"),
        ("b.csv", "Title,TITLE\na,b\n", "columns 1 .* and 2 .* both stand for"),
        ("b.csv", bytes(range(256)) * 9, "is not text"),
        ("b.xlsx", CLEAN, "not a readable workbook"),
        ("b.parquet", CLEAN, "not a readable Parquet"),
        ("b.jsonl", '{"title": "a"}\n{"title": \n', "row 2: not valid JSON"),
        ("b.jsonl", '{"title": "a"}\n3\n', "row 2: not a JSON object"),
        ("b.jsonl", "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unusable_table_names_the_file_and_the_cause(saved, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_seeds(saved(content, name), FIELDS)


def test_a_table_without_a_header_is_refused(saved):
    with pytest.raises(InputError, match="has no header"):
        infer_table_fields([saved(BODY)])


def test_facts_count_records_without_empty_rows_and_split_only_many_valued_fields(saved):
    facts = table_facts("shop", saved("Stock\n" + HEADER + "A|B,X | Y||Z,\n,,\nC,,7\n"), FIELDS)
    assert facts.schema == FACTS
    assert sorted((f["record"], f["field"], f["position"], f["value"]) for f in facts.to_pylist()) == [
        (0, "author", 0, "X"),
        (0, "author", 1, "Y"),
        (0, "author", 2, "Z"),
        (0, "title", 0, "A|B"),
        (1, "isbn", 0, "7"),
        (1, "title", 0, "C"),
    ]
    assert table_facts("shop", saved(HEADER), FIELDS).num_rows == 0


def test_a_sites_constant_fills_its_table(saved):
    path, fields = saved("name,room\nAsh,Annex\nElm,\n"), {"name": Field(), "room": Field(), "agency": Field()}
    pins = {"agency": [Locator(value="Parks")], "room": [Locator(css="td"), Locator(value="Hall")]}
    facts = table_facts("board", path, fields, pins)
    assert facts["value"].to_pylist() == ["Ash", "Elm", "Annex", "Hall", "Parks", "Parks"]


@pytest.mark.slow
def test_facts_keep_their_rows_in_a_long_table(saved):
    path = saved(HEADER + "".join(f"t{n},a{n}|b{n},{n}\n" for n in range(45_000)))
    assert all(
        fact["value"].lstrip("tab") == str(fact["record"]) for fact in table_facts("s", path, FIELDS).to_pylist()
    )


def test_no_written_cell_is_a_formula(tmp_path):
    table = pa.table({"=name": ["=1+1", "@x", "+39 05", "-a"], "n": [-1.5, 1997.0, None, 2]})
    write_rows(tmp_path / "t.csv", table)
    assert (tmp_path / "t.csv").read_text("utf-8-sig") == "'=name,n\n'=1+1,-1.5\n'@x,1997\n'+39 05,\n'-a,2\n"
    write_rows(tmp_path / "t.xlsx", table)
    assert CalamineWorkbook.from_path(tmp_path / "t.xlsx").get_sheet_by_index(0).to_python()[1] == ["=1+1", -1.5]


def test_a_refused_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "t.xlsx").write_text("old")
    with pytest.raises(InputError, match="40,000 characters"):
        write_rows(path, pa.table({"text": ["x" * 40_000]}))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


CELL = st.text("ab0 ,;\t|\"'=+-@\né书", min_size=1, max_size=8).map(lambda text: " ".join(text.split(" ")).strip())
CELL = CELL.filter(lambda text: text and " \n" not in text and not text.startswith(('="', "'")))


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "xlsx", "parquet"])
@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(rows=st.lists(st.fixed_dictionaries({"title": CELL, "isbn": CELL}), min_size=1, max_size=4))
def test_what_is_written_reads_back(tmp_path_factory, suffix, rows):
    path = tmp_path_factory.getbasetemp() / f"round-trip.{suffix}"
    write_rows(path, pa.Table.from_pylist(rows))
    assert read_table(path, FIELDS).to_pylist() == rows


def test_a_first_record_without_numbers_is_not_a_row_of_units(saved):
    assert len(read_table(saved("title,price\nSalt,unknown\nMaps,12\nOrchard,8\n"))) == 3


def test_one_column_of_lists_is_not_divided_at_its_bars(saved):
    assert infer_table_fields([saved("cast\nAda|Luis|Mina\nOrla|Tom|Yu\n")]) == {"cast": Field(many=True)}
    assert read_table(saved("Books\ntitle|price\nSalt|12\nMaps|8\n")).column_names == ["title", "price"]


def test_no_locale_makes_thousands_of_a_number_that_its_file_typed(saved):
    path = saved('{"kg": 1.275, "code": 1.275}\n{"kg": 950}\n', "parts.jsonl")
    table = read_table(path, {"kg": Field(type="number"), "code": Field()}).to_pydict()
    notation, _ = column_notation(table["kg"], "number", "de-DE")
    assert (typed_key(table["kg"][0], "number", notation), table["code"][0]) == ("1.275", "1.275")


def check_source(path, fields=FIELDS, **site):
    load_inputs(Project(entity="book", fields=fields, sites=[{"name": "shop", "source": str(path), **site}]))


def test_a_table_source_must_name_its_records(saved, caplog):
    with pytest.raises(InputError, match=r'books\.csv has no values for the core field "title"'):
        check_source(saved("name,author\nSalt,Mina Kes\n"))
    check_source(saved("isbn,author\n0140449132,Mina Kes\n"))
    assert "a row that matches no other record will lack it" in caplog.text
    check_source(saved(CLEAN.replace("Salt", "")))
    assert "1 of 3 rows have no value" in caplog.text


def test_an_unknown_locale_or_preferred_site_is_refused(saved):
    with pytest.raises(InputError, match='unknown locale "German"'):
        check_source(saved(CLEAN), locale="German")
    with pytest.raises(InputError, match='Did you mean "shop"'):
        check_source(saved(CLEAN), {"title": Field(prefer="shoop")})
