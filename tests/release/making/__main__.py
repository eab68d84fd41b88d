"""Writes the frozen files again, from a checkout of the release that is installed in its own environment.

PYTHONPATH=tests CHECKOUT/.venv/bin/python -m release.making CHECKOUT [PART...]
"""

import importlib
import sys
from pathlib import Path

import hushbell

PARTS = ["replays", "surface", "pending", "damaged", "export"]

checkout = Path(sys.argv[1]).resolve()
if not Path(hushbell.__file__).resolve().is_relative_to(checkout):
    sys.exit(f"this Python runs {hushbell.__file__}, which is not in {checkout}")
for part in sys.argv[2:] or PARTS:
    importlib.import_module(f"release.making.{part}").freeze(checkout)
