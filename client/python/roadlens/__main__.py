"""`python -m roadlens` is the `roadlens` command."""

import sys

from roadlens.cli import main

sys.exit(main())
