"""The process in which the Noise page has its replays run. It reads an export, and prints the findings or an error."""

import gc
import json
import os
import sys
from pathlib import Path

from hushbell import HushbellError
from hushbell_plugins.tuning._study import present_tables, study
from hushbell_plugins.tuning._trial import run_trial
from hushbell_plugins.tuning._tune import read_history


def main(config_path: Path | None) -> None:
    """One replay at a time, and with the lowest priority, so that the server keeps a core."""
    os.nice(19)
    gc.set_threshold(20_000, 20, 50)
    try:
        lines, tables = read_history(sys.stdin.buffer), present_tables(config_path)
        found = study(
            lambda variants: [run_trial(lines, config_path, each) for each in variants], tables, details=False
        )
    except HushbellError as error:
        found = {"error": str(error)}
    print("\n" + json.dumps(found))  # on a line of its own, whatever a plugin has printed


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
