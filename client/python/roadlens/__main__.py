"""The `roadlens` command."""

import argparse
import sys
from pathlib import Path

from roadlens import asset_cache, demo, manifest
from roadlens.client import connect, launch
from roadlens.errors import Error
from roadlens.programs import DEMO_TOWN


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _demo(given: argparse.Namespace) -> int:
    flags = [f"--assets={given.assets}", f"--asset-cache={given.asset_cache}"]
    with (
        connect(given.server) if given.server else launch(server_args=flags if given.assets else [])
    ) as client:
        sheet = demo.run(
            client,
            given.map,
            given.out,
            ticks=given.ticks,
            seed=given.seed,
            weather=given.weather,
            package=given.package,
        )
    print(f"Wrote {sheet}")
    return 0


def _assets(given: argparse.Namespace) -> int:
    entries = manifest.read(given.assets, given.ids)
    if given.act is None:
        for entry in entries:
            if entry.credit is not None:
                print(entry.credit)
        return 0
    faults = given.act(given.asset_cache, entries)
    for fault in faults:
        print(f"roadlens: {fault}", file=sys.stderr)
    files = sum(len(entry.files) for entry in entries)
    print(f"{files - len(faults)} of {files} files are sound in {given.asset_cache}")
    return 1 if faults else 0


def _add_cache(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--asset-cache",
        type=Path,
        default=asset_cache.DEFAULT_FOLDER,
        metavar="DIR",
        help="the folder of the manifest's files (%(default)s)",
    )


def _describe_demo(command: argparse.ArgumentParser) -> None:
    command.set_defaults(run=_demo)
    option = command.add_argument
    option("map", nargs="?", type=Path, default=DEMO_TOWN, help="OpenDRIVE (the demo town)")
    option("--out", type=Path, default=Path("out"), help="the folder to write to (%(default)s)")
    option("--weather", default="ClearNoon", help="one of CARLA's presets (%(default)s)")
    option("--ticks", type=_positive, default=1200, help="the drive's length (%(default)s)")
    option("--seed", type=int, default=1, help="decides the town and traffic (%(default)s)")
    option("--package", default="", metavar="TOWN", help="a town package of the server's manifest")
    either = command.add_mutually_exclusive_group().add_argument
    either("--server", metavar="HOST:PORT", help="a running server (a private one is launched)")
    either("--assets", type=Path, metavar="MANIFEST", help="real assets for the private server")
    _add_cache(command)


def _describe_assets(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for name, act, summary in (
        ("fetch", asset_cache.fetch, "download and extract what is missing or damaged"),
        ("verify", asset_cache.verify, "check each file against its SHA-256"),
        ("credits", None, "print the attribution that the assets ask for"),
    ):
        command = actions.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=_assets, act=act)
        option = command.add_argument
        option("ids", nargs="*", metavar="ID", help="entries of the manifest (all of them)")
        option("--assets", type=Path, required=True, metavar="MANIFEST", help="a JSON manifest")
        _add_cache(command)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="roadlens", description="Cameras for driving simulators, without a GPU."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _describe_demo(
        commands.add_parser(
            "demo",
            help="drive through a town and save a sheet of RGB, semantic and depth views",
            description="Drives through a town in traffic, and saves a sheet of what a camera saw.",
            epilog="example: roadlens demo Town03.xodr --weather WetSunset",
        )
    )
    _describe_assets(commands.add_parser("assets", help="fetch, verify or credit real assets"))
    return parser


def main() -> int:
    given = _parser().parse_args()
    try:
        status: int = given.run(given)
    except Error as error:
        print(f"roadlens: {error.message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status


if __name__ == "__main__":
    sys.exit(main())
