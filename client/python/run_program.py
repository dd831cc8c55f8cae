#!/usr/bin/env python
"""Becomes the package's program of this script's name. A wheel puts one on the PATH for each."""

import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path

package = find_spec("roadlens")
assert package is not None and package.origin is not None
program = Path(package.origin).with_name("bin") / Path(__file__).resolve().name
# Python ignores this signal, and the program would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
os.execv(program, [str(program), *sys.argv[1:]])
