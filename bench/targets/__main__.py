"""Counts the packets and instructions that four pipelines execute under qemu-user."""

import argparse
import sys
from pathlib import Path
from statistics import geometric_mean

from .pipelines import BENCHMARKS
from .programs import ARM, HEXAGON, LINKERS, build, count

# For each table: the emulator, and each contestant's package and target.
CONTESTS = {
    "Packets on Hexagon": (
        "qemu-hexagon",
        {
            "Tilewright": ("tilewright", HEXAGON),
            "LLVM alone": ("tilewright", f"{HEXAGON}-generic_vectors"),
        },
    ),
    "Instructions on AArch64": (
        "qemu-aarch64",
        {"Tilewright": ("tilewright", ARM), "Halide": ("halide", ARM)},
    ),
}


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
    size = (options.width, options.height)
    outputs: dict[str, set[bytes]] = {}
    for title, (emulator, contestants) in CONTESTS.items():
        if options.only not in (None, emulator):
            continue
        print(f"\n| {title} | {' | '.join(contestants)} | Ratio |\n|---|--:|--:|--:|")
        ratios = []
        for name in options.names or BENCHMARKS:
            counts = []
            for package, target in contestants.values():
                program = options.folder / f"{name}-{package}-{target}"
                build(program, BENCHMARKS[name], package, target, emulator, size)
                executed, output = count(emulator, program)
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
