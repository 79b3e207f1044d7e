"""Times what a new user meets first: the README's example, a first result, and the header."""

import importlib
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).parents[1]
EXAMPLE = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[0]
USER_FILE = "#include <{}>\nint main() {{ {}::Func f; return f.defined(); }}\n"
RUNS = 7


def blur_in_numpy(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    edge = np.pad(image, 1, "edge").astype(np.uint16)
    across = edge[:, :-2] + edge[:, 1:-1] + edge[:, 2:]
    return np.asarray((across[:-2] + across[1:-1] + across[2:]) // 9, np.uint8)


def time_example() -> None:
    names: dict[str, Any] = {}
    exec(EXAMPLE, names)
    image = np.random.default_rng(0).integers(0, 256, names["soft"].shape, np.uint8)
    if not np.array_equal(names["soften"](image), blur_in_numpy(image)):
        sys.exit("the example and NumPy differ")
    ours = timeit.repeat(lambda: names["soften"](image), number=1, repeat=100)
    theirs = timeit.repeat(lambda: blur_in_numpy(image), number=1, repeat=20)
    print(f"The README's example takes {1e3 * statistics.median(ours):.2f} ms a call,", end=" ")
    print(f"and NumPy {1e3 * statistics.median(theirs):.1f} ms.\n")


def process_seconds(command: list[Any], **variables: str) -> float:
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        subprocess.run(command, check=True, env=os.environ | variables)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_first_results(folder: Path) -> None:
    np.save(folder / "in.npy", np.zeros((3, 1080, 1920), np.uint8))
    files = ["-i", folder / "in.npy", "-o", folder / "out.npy"]
    processes: dict[str, list[Any]] = {
        "`tilewright run` of `sharpen.tw`": [
            "build/tilewright",
            "run",
            "examples/sharpen.tw",
            *files,
        ],
        "The README's example": [sys.executable, "-c", EXAMPLE],
        "Python that only imports NumPy": [sys.executable, "-c", "import numpy"],
    }
    print("| Process | Without the cache | With it |\n|---|--:|--:|")
    for name, command in processes.items():
        cold, warm = (
            process_seconds(command, TILEWRIGHT_CACHE_DIR=str(folder), TILEWRIGHT_CACHE_MB=size)
            for size in ("0", "256")
        )
        print(f"| {name} | {cold:.3f} s | {warm:.3f} s |")


def time_headers(folder: Path) -> None:
    halide = Path(importlib.import_module("halide").install_dir())
    print("\n| Compiler | `tilewright.h` | Our `Halide.h` | Halide's |\n|---|--:|--:|--:|")
    for compiler in ("g++", "clang++-22"):
        times = []
        for header, namespace, includes in [
            ("tilewright/tilewright.h", "tilewright", ["include"]),
            ("Halide.h", "Halide", ["include", "include/halide"]),
            ("Halide.h", "Halide", [str(halide / "include")]),
        ]:
            (folder / "user.cpp").write_text(USER_FILE.format(header, namespace))
            flags = ["-std=c++17", "-O2", *(f"-I{path}" for path in includes)]
            command = [compiler, *flags, "-c", folder / "user.cpp", "-o", folder / "user.o"]
            times.append(f"{process_seconds(command):.2f} s")
        print(f"| {compiler} | {' | '.join(times)} |")


if __name__ == "__main__":
    time_example()
    with tempfile.TemporaryDirectory() as scratch:
        time_first_results(Path(scratch))
        time_headers(Path(scratch))
