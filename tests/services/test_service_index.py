import json
import socket

import pytest

from untemplate.cli.sources import sources
from untemplate.engine.services.concepts import cluster_terms
from untemplate.schemas.errors import InputError
from untemplate.services import ServiceIndex


def wsdl(name, takes, returns):
    def message(way, names):
        members = "".join(f'<s:element name="{member}" type="s:string"/>' for member in names)
        structure = f"<s:complexType><s:sequence>{members}</s:sequence></s:complexType>"
        element = f'<s:element name="{name}{way}">{structure}</s:element>'
        return element, f'<message name="m{way}"><part name="parameters" element="t:{name}{way}"/></message>'

    elements, messages = zip(message("", takes), message("Response", returns), strict=True)
    uses = '<input message="t:m"/><output message="t:mResponse"/>'
    port = f'<portType><operation name="{name}">{uses}</operation></portType>'
    return f"""<?xml version="1.0"?>
        <definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:s="http://www.w3.org/2001/XMLSchema" xmlns:t="t">
        <types><s:schema>{"".join(elements)}</s:schema></types>{"".join(messages)}{port}{port}</definitions>"""


OPENAPI = """
openapi: 3.0.0
info: {title: Shelf}
paths:
  /books/{isbn}:
    parameters: [{$ref: '#/components/parameters/isbn'}, {name: X-Key, in: header}]
    get:
      responses:
        200: {content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Offer'}}}}}
        404: {content: {application/json: {schema: {properties: {complaint: {}}}}}}
components:
  parameters: {isbn: {name: isbn, in: path}}
  schemas:
    Priced: &priced {properties: {cost: {type: number}}}
    Offer:
      allOf: [{<<: *priced}, {properties: {no: {}, similar: {$ref: '#/components/schemas/Offer'}}}]
"""
SWAGGER = {
    "swagger": "2.0",
    "paths": {
        "/forecast": {
            "post": {
                "summary": "Tomorrow's weather",
                "parameters": [{"in": "body", "name": "body", "schema": {"properties": {"city": {}}}}],
                "responses": {"default": {"schema": {"properties": {"temperature": {}}}}},
            }
        }
    },
}
FORM = """<meta charset=gbk><title>图书查询</title><form action=/find><input type=hidden name=token>
    书号：<input name=sh><label>作者<input name=zz></label><input type=submit value=查询></form>
    <table><tr><th>书名<th>价格</table>"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "price.wsdl").write_text(wsdl("Quote", ["BOOKISBN"], ["taxedPrice"]))
    (tmp_path / "reverse.wsdl").write_text(wsdl("Afford", ["price"], ["book", "ISBN"]))
    (tmp_path / "shelf.yaml").write_text(OPENAPI)
    (tmp_path / "weather.json").write_text(json.dumps(SWAGGER), encoding="utf-8-sig")
    (tmp_path / "library.html").write_text(FORM, encoding="gbk")
    (tmp_path / "notes.txt").write_text("not a service")
    return tmp_path


def names(hits):
    return [hit.source.rpartition("/")[2] for hit in hits]


def test_each_kind_of_file_gives_its_inputs_and_outputs(folder):
    assert [(hit.operation, hit.inputs, hit.outputs) for hit in ServiceIndex([folder])] == [
        ("GET /find", ("sh", "zz"), ("书名", "价格")),
        ("Quote", ("BOOKISBN",), ("taxedPrice",)),
        ("Afford", ("price",), ("book", "ISBN")),
        ("GET /books/{isbn}", ("isbn",), ("Offer", "cost", "no", "similar")),
        ("POST /forecast", ("city",), ("temperature",)),
    ]


def test_wsdl_2_and_inherited_members_under_any_file_name(tmp_path):
    (tmp_path / "saved").write_text(
        """<description xmlns="http://www.w3.org/ns/wsdl" xmlns:s="s"><types><s:schema>
        <s:complexType name="Place"><s:sequence><s:element name="town"/></s:sequence></s:complexType>
        <s:element name="book"><s:complexType><s:complexContent><s:extension base="Place"><s:attribute name="nights"/>
        </s:extension></s:complexContent></s:complexType></s:element></s:schema></types>
        <interface><operation name="book"><input element="book"/></operation></interface></description>"""
    )
    assert [hit.inputs for hit in ServiceIndex(tmp_path / "saved")] == [("town", "nights")]


@pytest.mark.parametrize("words", ["which take an ISBN and return a price?", "输入书号，返回价格"])
def test_inputs_and_outputs_are_kept_apart(folder, words):
    index = ServiceIndex([folder])
    for hits in (index.search(takes="isbn", returns="price"), index.search(words)):
        assert set(names(hits)) == {"price.wsdl", "shelf.yaml", "library.html"}
    assert names(index.search(takes="price", returns="isbn")) == ["reverse.wsdl"]


def test_a_hit_says_why_it_matched(folder):
    hits = ServiceIndex([folder]).search(takes="isbn", returns="prices")
    assert dict(zip(names(hits), (hit.why for hit in hits), strict=True)) == {
        "price.wsdl": "takes isbn; returns price",
        "shelf.yaml": "takes isbn; returns cost (for price)",
        "library.html": "takes 书号 (for isbn); returns 价格 (for price)",
    }
    assert 1 >= hits[0].score > hits[1].score > hits[2].score > 0


def test_words_are_found_anywhere(folder):
    index = ServiceIndex([folder])
    assert names(index.search("weather")) == ["weather.json"]
    assert len(index.search("isbn", limit=2)) == 2
    assert index.search("zebra") == index.search("") == ServiceIndex([]).search("isbn") == []


def test_search_by_example_leaves_out_the_example(folder):
    hits = ServiceIndex([folder]).like(folder / "." / "price.wsdl")
    assert names(hits)[0] == "shelf.yaml"
    assert not {"price.wsdl", "weather.json"} & set(names(hits))


def test_the_order_of_files_does_not_matter(folder):
    files = sorted(folder.glob("*l"))
    assert ServiceIndex(files).search("book") == ServiceIndex(files[::-1] + files).search("book")


def test_terms_that_come_together_form_a_concept_but_a_common_term_joins_none():
    sides = [{"lat", "lng", "key", extra} for extra in "abc"] + [{"key", extra} for extra in "defgh"]
    assert cluster_terms([*sides, {"x", "y"}]) == [("lat", "lng")]


def test_a_concept_finds_a_service_that_shares_no_word(tmp_path):
    for n, takes in enumerate([["icao", "iata", "gate"], ["icao", "iata", "runway"], ["iata"], ["postage"]]):
        (tmp_path / f"{n}.wsdl").write_text(wsdl("Find", takes, ["answer"]))
    hits = ServiceIndex([tmp_path]).search(takes="icao")
    assert (names(hits)[2:], hits[2].why) == (["2.wsdl"], "takes iata (for icao)")


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("cut.wsdl", "<definitions><message>", "not well-formed"),
        ("feed.xml", "<rss/>", "not WSDL"),
        ("empty.html", "", "empty"),
        ("cut.json", '{"openapi": ', "not valid"),
        ("other.json", "[1]", "not OpenAPI"),
        ("odd.yaml", "openapi: 3\npaths: [1]", "no operation"),
        ("deep.yaml", "- " * 50_000, "nested"),
        ("deep.json", '{"a":' * 50_000, "nested"),
    ],
    ids=lambda value: value[:12],
)
def test_a_malformed_file_is_named_and_skipped(folder, name, content, reason):
    (folder / name).write_text(content)
    with pytest.warns(UserWarning, match=f"{name} skipped: {reason}"):
        index = ServiceIndex([folder])
    assert (len(index), list(index.skipped)) == (5, [str(folder / name)])
    with pytest.raises(InputError, match=reason):
        index.like(folder / name)


def test_no_import_entity_or_reference_is_fetched(tmp_path):
    (tmp_path / "secret.txt").write_text("walrus")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/x"
        (tmp_path / "a.wsdl").write_text(
            f"""<!DOCTYPE definitions SYSTEM "{url}" [<!ENTITY s SYSTEM "{(tmp_path / "secret.txt").as_uri()}">]>
            <definitions><import location="{url}"/><portType><operation name="seal">
            <documentation>&s;</documentation></operation></portType></definitions>"""
        )
        (tmp_path / "b.yaml").write_text(f"openapi: 3\npaths: {{/seal: {{get: {{requestBody: {{$ref: '{url}'}}}}}}}}")
        index = ServiceIndex([tmp_path])
        with pytest.raises(BlockingIOError):
            server.accept()
    assert (len(index.search("seal")), index.search("walrus")) == (2, [])


def test_a_missing_path_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="no file or folder"):
        ServiceIndex([tmp_path / "absent"])


def test_the_command_searches_lists_and_names_skipped_files(folder, capsys):
    (folder / "cut.wsdl").write_text("<definitions>")
    sources(str(folder), takes="city")
    shown = capsys.readouterr()
    assert "POST /forecast  takes city" in shown.out
    assert "cut.wsdl: not well-formed" in shown.err
    sources(str(folder), json=True)
    assert len(json.loads(capsys.readouterr().out)) == 5
