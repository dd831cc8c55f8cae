"""An OpenDRIVE file as a tree, for the simulators that read it differently than roadlens does."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from roadlens import errors


def parse(data: bytes | str) -> Element:
    """The root element, with tags that have no namespace."""
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise errors.invalid(f"the map is not well-formed XML: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def take_offset(root: Element) -> tuple[float, float, float, float]:
    """Removes the header's `<offset>`, and returns its x, y, z and heading."""
    header, offset = root.find("header"), root.find("header/offset")
    if header is None or offset is None:
        return (0, 0, 0, 0)
    header.remove(offset)
    with errors.checking("the map's offset"):
        x, y, z, heading = (float(offset.get(name, 0)) for name in ("x", "y", "z", "hdg"))
    return x, y, z, heading


def serialize(root: Element) -> bytes:
    return ElementTree.tostring(root, "unicode").encode()
