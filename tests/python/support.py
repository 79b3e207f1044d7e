"""Where the checkout is, and how to run the command."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
COMMAND = Path(os.environ.get("TILEWRIGHT_COMMAND", "build/tilewright")).absolute()


def tilewright(*words, status=0):
    """What it prints, or else its complaint."""
    done = subprocess.run([COMMAND, *map(str, words)], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout
