#!python
"""The `tilewright` on a user's PATH. The program stays in the package, beside its libraries."""

import os
import sys
from importlib.util import find_spec

# Importing the package would take longer than most commands do.
spec = find_spec("tilewright")
if spec is None or spec.origin is None:
    sys.exit("error: the package tilewright is not installed for this Python")
os.execv(os.path.join(os.path.dirname(spec.origin), "bin", "tilewright"), sys.argv)
