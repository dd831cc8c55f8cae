"""Fetches, verifies or credits the files that an asset manifest lists.

examples:
  roadlens assets fetch --assets manifest.json
  roadlens assets credits --assets manifest.json
"""

import argparse
from pathlib import Path

from roadlens import asset_cache, manifest
from roadlens.cli import complain, server


def describe(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for name, act, summary in (
        ("fetch", asset_cache.fetch, "download and extract what is missing or damaged"),
        ("verify", asset_cache.verify, "check each file against its SHA-256"),
        ("credits", None, "print the attribution that the assets ask for"),
    ):
        example = f"example: roadlens assets {name} --assets manifest.json"
        command = actions.add_parser(name, help=summary, description=summary, epilog=example)
        command.set_defaults(act=act)
        option = command.add_argument
        option("ids", nargs="*", metavar="ID", help="entries of the manifest (all of them)")
        option("--assets", type=Path, required=True, metavar="MANIFEST", help="a JSON manifest")
        server.add_asset_cache(command)


def run(given: argparse.Namespace) -> int:
    entries = manifest.read(given.assets, given.ids)
    if given.act is None:
        for entry in entries:
            if entry.credit is not None:
                print(entry.credit)
        return 0
    faults = given.act(given.asset_cache, entries)
    for fault in faults:
        complain(fault)
    files = sum(len(entry.files) for entry in entries)
    print(f"{files - len(faults)} of {files} files are sound in {given.asset_cache}")
    return 1 if faults else 0
