"""Benchmarks that run from Python."""

import os

# They report the time to compile.
os.environ["TILEWRIGHT_CACHE_MB"] = "0"
