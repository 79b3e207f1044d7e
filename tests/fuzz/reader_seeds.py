"""Writes libFuzzer's first inputs: reader_seeds.py CHECKOUT FOLDER"""

import re
import sys
from pathlib import Path

import numpy as np
import onnx

checkout, folder = map(Path, sys.argv[1:])

programs = [path.read_text() for path in checkout.glob("examples/*.tw")]
for path in checkout.glob("tests/**/*_test.cpp"):
    programs += re.findall(r'R"\((.*?output .*?)\)"', path.read_text(), re.DOTALL)
for i, text in enumerate(programs):
    (folder / f"tw/seed{i}").write_text(text)

for i, dtype in enumerate(["?", "u1", ">i2", "<u4", "i8", "f2", ">f4", "f8"]):
    array = np.arange(24).astype(dtype).reshape([(24,), (4, 6), (2, 3, 4)][i % 3])
    with (folder / f"npy/seed{i}").open("wb") as file:
        np.lib.format.write_array(file, array.T if i % 2 else array, version=(i % 3 + 1, 0))

for path in Path(onnx.__file__).parent.glob("backend/test/data/*/*/model.onnx"):
    if path.stat().st_size < 4096:
        (folder / "onnx" / path.parent.name).write_bytes(path.read_bytes())
