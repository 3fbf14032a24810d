"""The operations of a WSDL 1.1 or 2.0 file. No import or entity is followed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from lxml import etree

from untemplate.engine.services.operations import BadDescription, Operation, Parameter, flattened

Element: TypeAlias = etree._Element

# Names that toolkits give to the envelope of a message, whatever it holds.
_ENVELOPES = frozenset({"parameters", "parameter", "body", "return", "result", "results", "request", "response"})
_ENVELOPE_ENDINGS = ("", "request", "response", "result", "return")
_ARRAY_TYPE = "{http://schemas.xmlsoap.org/wsdl/}arrayType"
# Toolkits put up to three envelopes around a value: the part, GetPriceResponse and GetPriceResult.
MOST_ENVELOPES = 4


def wsdl_operations(body: bytes, source: str) -> list[Operation]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(body.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise BadDescription(f"not well-formed XML: {error.msg}") from None
    if _kind(root) not in ("definitions", "description"):
        raise BadDescription(f"not WSDL: its root element is <{_kind(root)}>")
    definitions, services = _Definitions(root), root.findall("{*}service")
    service = next((each.get("name") for each in (*services, root) if each.get("name")), "")
    about = " ".join(_documentation(each) for each in (root, *services))
    found: dict[str, Operation] = {}
    for operation in (*root.iterfind("{*}portType/{*}operation"), *root.iterfind("{*}interface/{*}operation")):
        # A service often offers each operation three times: over SOAP, GET and POST.
        if (name := operation.get("name", "")) not in found:
            inputs, outputs = (
                definitions.parameters(operation.find(f"{{*}}{way}"), name) for way in ("input", "output")
            )
            found[name] = Operation(source, name, service, _documentation(operation) or about.strip(), inputs, outputs)
    if not found:
        raise BadDescription("no operation is defined in it; if it imports another WSDL file, give that one")
    return list(found.values())


class _Definitions:
    def __init__(self, root: Element) -> None:
        self._named: dict[tuple[str, str], dict[str, Element]] = defaultdict(dict)  # by kind, name and namespace
        for each in (*root.iterfind("{*}message"), *root.iterfind("{*}types/{*}schema/{*}*")):
            self._named[_kind(each), each.get("name", "")][each.getparent().get("targetNamespace", "")] = each

    def parameters(self, use: Element | None, operation: str) -> tuple[Parameter, ...]:
        if use is None:
            return ()
        message = self._find(use, use.get("message"), "message")
        top = [use] if use.get("element") else [] if message is None else message.findall("{*}part")
        envelopes = _ENVELOPES | {operation.lower() + ending for ending in _ENVELOPE_ENDINGS}
        for _ in range(MOST_ENVELOPES):
            if len(top) != 1:
                break
            parameter, members = self._read(top[0])
            parts = list(members)
            if parameter.name.lower() not in envelopes or not (parts or top[0].get("element")):
                break
            top = parts
        return flattened(top, self._read)

    def _find(self, user: Element, reference: str | None, kind: str) -> Element | None:
        """What a name means where it is used, by the namespace that its prefix has there."""
        named = self._named.get((kind, _local(reference))) if reference else None
        if not reference or not named:
            return None
        prefix = reference.rpartition(":")[0]
        namespace = user.nsmap.get(prefix or None, "")
        if namespace in named:
            return named[namespace]
        if prefix and namespace and "" not in named:
            return None  # it is built in, or defined in another file
        # Many files leave out a prefix or a namespace. That is harmless while the name means only one thing.
        return next(iter(named.values())) if len(named) == 1 else None

    def _read(self, node: Element) -> tuple[Parameter, Iterator[Element]]:
        reference = node.get("element") or node.get("ref")
        element = self._find(node, reference, "attribute" if _kind(node) == "attribute" else "element")
        element = node if element is None else element
        type_name = element.get("type")
        structure = self._find(element, type_name, "complexType")
        is_own_type = structure is not None or self._find(element, type_name, "simpleType") is not None
        label = _local(type_name if is_own_type else reference).removesuffix("Type").removeprefix("ArrayOf")
        name = node.get("name") or _local(reference)
        parameter = Parameter(name, label, _documentation(node) or _documentation(element))
        return parameter, self._members(element if structure is None else structure, set())

    def _members(self, structure: Element, seen: set[Element]) -> Iterator[Element]:
        """Its elements and attributes, with those of its groups and of the type that it extends or is an array of."""
        for child in structure.iterchildren("{*}*"):
            kind, item_type = _kind(child), child.get(_ARRAY_TYPE)
            if kind == "annotation" or child.get("maxOccurs") == "0" or child.get("use") == "prohibited":
                continue
            if kind in ("element", "attribute") and not item_type:
                yield child
                continue
            if kind in ("group", "attributeGroup"):
                other = self._find(child, child.get("ref"), kind)
            elif kind == "restriction" and _restates_members(child):
                other = None
            else:
                other = self._find(child, (item_type or child.get("base", "")).partition("[")[0], "complexType")
            if other is not None and other not in seen:
                seen.add(other)
                yield from self._members(other, seen)
            yield from self._members(child, seen)


def _restates_members(restriction: Element) -> bool:
    """A restriction lists again each element that it keeps of its base."""
    return any(_kind(child) in ("sequence", "all", "choice", "group") for child in restriction.iterchildren("{*}*"))


def _kind(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _local(reference: str | None) -> str:
    return (reference or "").rpartition(":")[2]


def _documentation(element: Element) -> str:
    notes = element.iterchildren("{*}documentation", "{*}annotation")
    return " ".join(word for note in notes for text in note.itertext() for word in text.split())
