"""The `roadlens` command."""

import argparse
import sys
from pathlib import Path

from roadlens import demo
from roadlens.client import connect, launch
from roadlens.errors import Error
from roadlens.programs import DEMO_TOWN


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="roadlens", description="Cameras for driving simulators, without a GPU."
    )
    command = parser.add_subparsers(required=True, metavar="COMMAND").add_parser(
        "demo",
        help="drive through a town and save a sheet of RGB, semantic and depth views",
        description="Drives through a town in traffic, and saves a sheet of what a camera saw.",
        epilog="example: roadlens demo Town03.xodr --weather WetSunset",
    )
    option = command.add_argument
    option("map", nargs="?", type=Path, default=DEMO_TOWN, help="OpenDRIVE (the demo town)")
    option("--out", type=Path, default=Path("out"), help="the folder to write to (%(default)s)")
    option("--weather", default="ClearNoon", help="one of CARLA's presets (%(default)s)")
    option("--ticks", type=_positive, default=1200, help="the drive's length (%(default)s)")
    option("--seed", type=int, default=1, help="decides the town and traffic (%(default)s)")
    option("--server", metavar="HOST:PORT", help="a running server (a private one is launched)")
    return parser


def main() -> int:
    given = _parser().parse_args()
    try:
        with connect(given.server) if given.server else launch() as client:
            sheet = demo.run(
                client,
                given.map,
                given.out,
                ticks=given.ticks,
                seed=given.seed,
                weather=given.weather,
            )
    except Error as error:
        print(f"roadlens: {error.message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    print(f"Wrote {sheet}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
