"""Service descriptions are read as OpenAPI and XML Schema define them."""

import json
import random

import pytest

from untemplate.engine.services.openapi import openapi_operations
from untemplate.engine.services.wsdl import wsdl_operations


def names(operation):
    return [{parameter.name for parameter in side} for side in (operation.inputs, operation.outputs)]


def both_ways(content, schemas=None):
    body = {"content": {kind: {"schema": schema} for kind, schema in content.items()}}
    paths = {"/rooms": {"put": {"requestBody": body, "responses": {"2XX": body}}}}
    document = {"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas or {}}}
    return names(openapi_operations(json.dumps(document).encode(), "")[0])


RATE = {"properties": {"rate": {}}}


@pytest.mark.parametrize(
    "content",
    [
        {"application/json": {"additionalProperties": RATE}},
        {"application/json": {"additionalProperties": False, "patternProperties": {"^r": {"items": RATE}}}},
        {"application/json": {"prefixItems": [RATE]}},
        {"text/plain": {"type": "string"}, "application/xml": RATE, "application/json": RATE},
    ],
)
def test_maps_tuples_and_every_media_type_count(content):
    assert both_ways(content) == [{"rate"}, {"rate"}]


def test_a_property_goes_only_the_way_that_it_may():
    guest = {"properties": {"pin": {"writeOnly": True}, "since": {"allOf": [{"$ref": "#/components/schemas/Given"}]}}}
    room = {"properties": {"id": {"$ref": "#/components/schemas/Given"}, "floor": {"readOnly": False}, "guest": guest}}
    takes, returns = both_ways({"application/json": room}, {"Given": {"readOnly": True}})
    assert (takes, returns) == ({"floor", "guest", "pin"}, {"id", "floor", "guest", "since"})


def test_read_only_in_yaml():
    body = "{in: body, schema: {properties: {id: {readOnly: true}, b: {}}}}"
    text = "swagger: '2.0'\npaths: {/a: {post: {parameters: [BODY]}}}".replace("BODY", body)
    assert names(openapi_operations(text.encode(), "")[0]) == [{"b"}, set()]


def taken(own, other=""):
    text = f"""<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:x="http://www.w3.org/2001/XMLSchema"
        xmlns:a="urn:a" xmlns:b="urn:b" xmlns:far="urn:far" targetNamespace="urn:a"><types>
        <x:schema targetNamespace="urn:a">{own}</x:schema><x:schema targetNamespace="urn:b">{other}</x:schema></types>
        <message name="In"><part name="body" type="a:Room"/></message>
        <portType><operation name="Book"><input message="a:In"/></operation></portType></definitions>"""
    return names(wsdl_operations(text.encode(), "")[0])[0]


def defined(kind, name, members):
    return f'<x:{kind} name="{name}">{members}</x:{kind}>'


def sequence(*elements):
    return "<x:sequence>" + "".join(f'<x:element name="{name}"/>' for name in elements) + "</x:sequence>"


def test_a_name_belongs_to_its_namespace():
    extended = f'<x:complexContent><x:extension base="b:Room">{sequence("floor")}</x:extension></x:complexContent>'
    own, other = defined("complexType", "Room", extended), defined("complexType", "Room", sequence("rate"))
    assert taken(own, other) == {"floor", "rate"}
    assert taken(own.replace("b:Room", "far:Room"), other) == {"floor"}


def test_a_restriction_keeps_only_what_it_lists():
    restricted = f'<x:complexContent><x:restriction base="b:Any">{sequence("floor")}</x:restriction></x:complexContent>'
    other = defined("complexType", "Any", sequence("floor", "rate"))
    assert taken(defined("complexType", "Room", restricted), other) == {"floor"}


@pytest.mark.parametrize("seed", range(10))
def test_a_type_has_the_members_of_just_the_groups_that_it_leads_to(seed):
    rng, kind = random.Random(seed), ["group", "attributeGroup"][seed % 2]
    uses = {number: rng.sample(range(8), rng.randrange(3)) for number in range(8)}
    groups = "".join(
        defined(kind, f"g{number}", sequence(f"e{number}") + "".join(f'<x:{kind} ref="b:g{n}"/>' for n in used))
        for number, used in uses.items()
    )
    reached = [0]
    for number in reached:
        reached += [used for used in uses[number] if used not in reached]
    assert taken(defined("complexType", "Room", f'<x:{kind} ref="b:g0"/>'), groups) == {f"e{n}" for n in reached}
