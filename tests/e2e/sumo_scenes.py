"""Networks and configurations as SUMO's users make them."""

from xml.etree import ElementTree

from roadlens.sumo import programs


def netconvert(folder, opendrive, *options):
    """Imports a map with netconvert's defaults, which shift it to start at (0, 0)."""
    (folder / "own.xodr").write_bytes(opendrive)
    arguments = ["--opendrive-files=own.xodr", "--output.original-names", "-o", "own.net.xml"]
    programs.run("netconvert", [*arguments, *options], "import", folder)
    return folder / "own.net.xml"


def configure(folder, routes, net="own.net.xml", **options):
    (folder / "own.rou.xml").write_text(f"<routes>{routes}</routes>")
    options = {"net-file": net, "route-files": "own.rou.xml", "step-length": 0.1} | {
        name.replace("_", "-"): value for name, value in options.items()
    }
    lines = "".join(f'<{name} value="{value}"/>' for name, value in options.items())
    (folder / "own.sumocfg").write_text(f"<configuration>{lines}</configuration>")
    return folder / "own.sumocfg"


def standing(name, kind="DEFAULT_VEHTYPE", edge="-main", at=50, more=""):
    """A vehicle whose front stays `at` metres along an edge."""
    return f"""<vehicle id="{name}" type="{kind}" depart="0" departPos="{at}" {more}>
      <route edges="{edge}"/><stop edge="{edge}" endPos="{at}" duration="100"/></vehicle>"""


def origins(net):
    """netconvert's own record of the OpenDRIVE road and lane that each SUMO lane was made from."""
    found = {}
    for lane in ElementTree.parse(net).iterfind("edge/lane"):
        for origin in lane.iterfind("param[@key='origId']"):
            road_id, _, lane_id = origin.get("value").rpartition("_")
            found[lane.get("id")] = road_id, int(lane_id)
    return found


def net_offset(net):
    return tuple(map(float, ElementTree.parse(net).find("location").get("netOffset").split(",")))
