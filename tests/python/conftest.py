import os

# Every test compiles afresh, except those of the disk cache, which turn it on for themselves.
os.environ["TILEWRIGHT_CACHE_MB"] = "0"
