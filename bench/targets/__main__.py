"""Counts the packets and instructions that four pipelines execute under qemu-user."""

import argparse
import importlib
import os
import subprocess
import sys
import threading
from pathlib import Path
from statistics import geometric_mean

from .pipelines import BENCHMARKS

HERE = Path(__file__).parent
HEXAGON, ARM = "hexagon-32-noos-hvx", "arm-64-linux"
# For each table: the emulator, the lanes of bytes, and each contestant's package and target.
CONTESTS = {
    "Packets on Hexagon": (
        "qemu-hexagon",
        128,
        {
            "Tilewright": ("tilewright", HEXAGON),
            "LLVM alone": ("tilewright", f"{HEXAGON}-generic_vectors"),
        },
    ),
    "Instructions on AArch64": (
        "qemu-aarch64",
        16,
        {"Tilewright": ("tilewright", ARM), "Halide": ("halide", ARM)},
    ),
}
LINKERS = {
    "qemu-hexagon": "clang-22 --target=hexagon-unknown-linux-musl -mcpu=hexagonv66 -G0 "
    "-ffreestanding -nostdlib -nostdlibinc -static -fuse-ld=lld",
    "qemu-aarch64": "aarch64-linux-gnu-gcc -static -pthread",
}


def build(
    name: str, package: str, target: str, emulator: str, lanes: int, options: argparse.Namespace
) -> Path:
    hl = importlib.import_module(package)
    benchmark = BENCHMARKS[name]
    defined = benchmark.define(hl, lanes)
    program: Path = options.folder / f"{name}-{package}-{target}"
    files = {hl.OutputFileType.object: f"{program}.o", hl.OutputFileType.assembly: f"{program}.s"}
    defined.output.compile_to(files, [defined.image], "pipeline", hl.Target(target))
    sizes = {"WIDTH": options.width, "HEIGHT": options.height}
    sizes |= {"BYTES": benchmark.element_bytes, "MARGIN": benchmark.margin}
    command = [*LINKERS[emulator].split(), "-O2", f"-I{HERE}/../../include/halide"]
    command += [f"-D{macro}={value}" for macro, value in sizes.items()]
    linked = subprocess.run(
        [*command, HERE / "caller.c", f"{program}.o", "-o", program], capture_output=True, text=True
    )
    if linked.returncode:
        raise RuntimeError(linked.stderr)
    return program


def count(emulator: str, program: Path) -> tuple[int, bytes]:
    """What runs between the two marks, and the program's output."""
    log = ["-singlestep", "-d", "exec,nochain", "-D", "/dev/stderr"]
    one_thread = os.environ | {"HL_NUM_THREADS": "1", "TILEWRIGHT_NUM_THREADS": "1"}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [emulator, *log, program], stdout=pipe, stderr=pipe, env=one_thread
    ) as run:
        assert run.stdout is not None and run.stderr is not None
        output: list[bytes] = []
        reader = threading.Thread(target=lambda file: output.append(file.read()), args=[run.stdout])
        reader.start()
        marks = [i for i, line in enumerate(run.stderr) if line.endswith(b" mark\n")]
        reader.join()
    if run.returncode:
        raise RuntimeError(f"{program} ended with {run.returncode}")
    return marks[-1] - marks[0], output[0]


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.targets", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)}")
    parser.add_argument("--width", type=int, default=3840)
    parser.add_argument("--height", type=int, default=64)
    parser.add_argument("--only", choices=LINKERS, help="one emulator")
    parser.add_argument("--folder", type=Path, default=Path("build/bench/targets"))
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no pipeline is called {unknown.pop()}")
    options.folder.mkdir(parents=True, exist_ok=True)
    outputs: dict[str, set[bytes]] = {}
    for title, (emulator, lanes, contestants) in CONTESTS.items():
        if options.only not in (None, emulator):
            continue
        print(f"\n| {title} | {' | '.join(contestants)} | Ratio |\n|---|--:|--:|--:|")
        ratios = []
        for name in options.names or BENCHMARKS:
            counts = []
            for package, target in contestants.values():
                executed, output = count(
                    emulator, build(name, package, target, emulator, lanes, options)
                )
                counts.append(executed)
                outputs.setdefault(name, set()).add(output)
            ratios.append(counts[0] / counts[1])
            print(f"| `{name}` | {counts[0]:,} | {counts[1]:,} | {ratios[-1]:.2f} |", flush=True)
        print(f"| Geometric mean | | | {geometric_mean(ratios):.2f} |")
    differing = [name for name, results in outputs.items() if len(results) > 1]
    if differing:
        print(f"\nThe contestants disagree on {', '.join(differing)}.")
    return int(bool(differing))


if __name__ == "__main__":
    sys.exit(main())
