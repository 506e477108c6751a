"""XML elements by their local names, since workbooks come with several namespaces and any prefix."""

from typing import Any, TypeAlias

from lxml import etree

Element: TypeAlias = Any


def parse(xml: bytes) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    return etree.fromstring(xml, parser)


def serialise(root: Element) -> bytes:
    return etree.tostring(root, encoding="UTF-8", standalone=True)


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def add_child(parent: Element, tag: str, /, **attributes: str) -> Element:
    """A new last child, in its parent's namespace."""
    namespace = parent.tag.removesuffix(local_name(parent))
    return etree.SubElement(parent, namespace + tag, attributes)


def recount(parent: Element) -> None:
    if "count" in parent.attrib:
        parent.set("count", str(len(parent)))


def remove(element: Element) -> None:
    """Also removes the lists that this leaves empty, which Excel would take for damage."""
    parent = element.getparent()
    parent.remove(element)
    recount(parent)
    if len(parent) == 0:
        remove(parent)


def word_set(names: str) -> set[str]:
    return set(names.split())
