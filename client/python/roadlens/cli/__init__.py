"""The `roadlens` command.

Each of `COMMANDS` is a module here with `describe(parser)`, which adds its arguments, and
`run(given)`, which returns its exit status. The module's docstring is its help: a description, then
examples. A command fails by raising `roadlens.Error` or `OSError`.
"""

import argparse
import importlib
import os
import re
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from roadlens.errors import Error
from roadlens.version import VERSION

# Only the module of the command that is run gets imported.
COMMANDS = {
    "demo": "drive through a town and save a sheet of RGB, semantic and depth views",
    "render": "save a view, a sheet of weathers, and the map from above with its spawn points",
    "check": "say what a map holds, and what was repaired",
    "waypoint": "find the lane of each point in a CSV file",
    "dataset": "drive a camera rig through traffic, and save a labelled dataset",
    "sumo": "record a dataset in SUMO's traffic",
    "carla": "record a dataset of a running CARLA world",
    "assets": "fetch, verify or credit real assets",
}
_EXAMPLES = """examples:
  roadlens demo
  roadlens render Town03.xodr --weather all
  roadlens render --help"""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **keywords: Any) -> None:
        super().__init__(**keywords)
        # Otherwise a coordinate such as -1e-05 is taken for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        complain(f"{message}; see {self.prog} --help")
        self.exit(2)


def printable(text: str) -> str:
    """Escapes the control characters in users' text, so that it stays one harmless line."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def complain(message: str) -> None:
    print(f"roadlens: {printable(message)}", file=sys.stderr)


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="roadlens",
        description="Cameras for driving simulators, without a GPU.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"roadlens {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, formatter_class=parser.formatter_class)
        if name in arguments[:1]:
            module = importlib.import_module(f"{__name__}.{name}")
            description, heading, examples = (module.__doc__ or "").partition("examples:")
            command.description, command.epilog = description, heading + examples
            command.set_defaults(run=module.run)
            module.describe(command)
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        given = parse(sys.argv[1:] if arguments is None else arguments)
        status: int = given.run(given)
        sys.stdout.flush()
    except Error as error:
        complain(error.message)
        return 1
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return status
