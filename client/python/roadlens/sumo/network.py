"""From a map to a SUMO network, and back."""

import gzip
import os
import tempfile
import urllib.parse
import zlib
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from roadlens import errors, opendrive
from roadlens.road_map import Map
from roadlens.sumo import fitting, importable, programs

_IMPORT = (
    "--offset.disable-normalization",
    "--output.original-names",
    "--opendrive.internal-shapes",
    "--opendrive.curve-resolution=1",
    # SUMO lays lanes side by side, so each one left out would shift all that lie beyond it.
    "--opendrive.import-all-lanes",
    "--no-turnarounds",
    "--tls.green.time=15",  # With its 90 s cycles, a short recording may be one long wait.
    "--tls.allred.time=2",
    "--crossings.guess",
    "--walkingareas",
)


def write_xml(root: Element, path: Path) -> None:
    ElementTree.indent(root)
    path.write_bytes(opendrive.serialize(root) + b"\n")


def read_header(path: str) -> dict[str, str]:
    """The attributes of a network file's root and of its `<location>`."""
    found: dict[str, str] = {}
    try:
        opener = gzip.open if path.endswith(".gz") else open
        with errors.blaming("read", path), opener(path, "rb") as file:
            for _, element in ElementTree.iterparse(file, ["start"]):
                found |= element.attrib if element.tag in ("net", "location") else {}
                if element.tag in ("location", "edge"):
                    break
    except (EOFError, zlib.error) as error:
        raise errors.refusal(f"cannot read {path!r}: {error}") from None
    except ElementTree.ParseError as error:
        raise errors.invalid(f"{path!r} is not well-formed XML: {error}") from None
    return found


def import_map(town: Map, data: bytes) -> Element:
    """A SUMO network for the OpenDRIVE file `data`, which `town` was loaded from."""
    root = importable.rewrite(town, data)
    arguments = [*_IMPORT, "--opendrive-files=map.xodr", "--type-files=types.xml", "-o", "net.xml"]
    arguments.append(f"--lefthand={importable.keeps_left(root)}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "map.xodr").write_bytes(opendrive.serialize(root))
        write_xml(importable.lane_types(), folder / "types.xml")
        programs.run("netconvert", arguments, "import the map", folder)
        net = ElementTree.parse(folder / "net.xml").getroot()
    for origin in net.iterfind(".//param[@key='origId']") if importable.keeps_left(root) else ():
        road_id, _, lane_id = origin.attrib["value"].rpartition("_")
        origin.set("value", f"{road_id}_{-int(lane_id)}")
    fitting.fit_to_map(town, net)
    return net


def export_map(config: str | os.PathLike[str]) -> bytes:
    """An OpenDRIVE map of the network of a `.sumocfg`, for `Client.load_map`."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # SUMO knows its options' many spellings, and where their paths start from.
        saving = ["-c", str(Path(config).absolute()), "--save-configuration=saved.xml"]
        programs.run("sumo", saving, f"read {os.fspath(config)!r}", folder)
        net = ElementTree.parse(folder / "saved.xml").find("*/net-file")
        if net is None:
            raise errors.invalid(f"{os.fspath(config)!r} names no net-file")
        path = str(folder / urllib.parse.unquote(net.attrib["value"]))
        lefthand = read_header(path).get("lefthand") in ("true", "1")
        arguments = ["--sumo-net-file", path, "--opendrive-output=map.xodr"]
        arguments += ["--offset.disable-normalization", "--opendrive-output.lefthand-left"]
        programs.run("netconvert", arguments, "export the network", folder)
        root = opendrive.parse((folder / "map.xodr").read_bytes())
    opendrive.take_offset(root)  # The map stays in the network's coordinates.
    for road in root.iterfind("road") if lefthand else ():
        road.set("rule", "LHT")
    for header in root.iterfind("header"):
        header.attrib.pop("date", None)  # One network, one map id.
    return opendrive.serialize(root)
