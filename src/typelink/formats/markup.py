"""XML, parsed with no entity expanded and nothing fetched."""

from typing import TypeAlias

from lxml import etree

from typelink.errors import InputError
from typelink.formats.places import LineError

Element: TypeAlias = etree._Element


def parse_xml(data: bytes, roots: tuple[str, ...], what: str) -> Element:
    """The root of a document, whose name must be one of `roots`."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise LineError(f"not well-formed XML ({error.msg})", error.lineno) from None
    doctype = root.getroottree().docinfo.internalDTD
    undeclared = any(fault.type_name == "WAR_UNDECLARED_ENTITY" for fault in parser.error_log)
    if undeclared or (doctype is not None and doctype.entities()):
        raise InputError("XML entities are never expanded; write their text out in the file")
    if root.tag not in roots:
        raise InputError(f"this is not {what}: the root is <{root.tag!s}>, not <{roots[0]}>")
    return root
