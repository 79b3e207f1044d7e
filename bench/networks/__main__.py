"""Times three networks against ONNX Runtime, and plans one for the smv accelerator."""

import argparse
import importlib
import json
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from ..timing import core_count, seconds_of
from .export import NETWORKS
from .smaug import ELEMENT_BYTES, moved_elements

ROUNDS = 5
ROUND_SECONDS = 0.5
# Of the largest score.
TOLERANCE = 1e-4


def tilewright(options: argparse.Namespace, *words: object) -> tuple[str, float]:
    """What the command prints, and the seconds that it takes."""
    start = time.perf_counter()
    done = subprocess.run([options.command, *map(str, words)], stdout=subprocess.PIPE, check=True)
    return done.stdout.decode(), time.perf_counter() - start


def session_for(model: Path) -> Any:
    runtime = importlib.import_module("onnxruntime")
    settings = runtime.SessionOptions()
    settings.intra_op_num_threads = core_count()
    # Its threads would otherwise go on spinning through our turn.
    settings.add_session_config_entry("session.force_spinning_stop", "1")
    return runtime.InferenceSession(model, settings)


def best_milliseconds(session: Any, image: Any) -> float:
    times: list[float] = []
    while sum(times) < ROUND_SECONDS:
        times.append(seconds_of(lambda: session.run(None, {"image": image})))
    return 1e3 * min(times)


def contest(name: str, options: argparse.Namespace) -> bool:
    """Prints a row, and says whether the results agree."""
    model, given, scores = (options.folder / f"{name}{end}" for end in (".onnx", "-in.npy", ".npy"))
    image = np.random.default_rng(0).random((1, 3, 224, 224), np.float32)
    np.save(given, image)
    _, whole_run = tilewright(options, "run", model, "-i", given, "-o", scores)
    session = session_for(model)
    (expected,) = session.run(None, {"image": image})
    error = float(np.abs(np.load(scores) - expected).max() / np.abs(expected).max())
    ours, theirs = [], []
    for _ in range(ROUNDS):
        report, _ = tilewright(options, "bench", model, "-i", given)
        ours.append(float(re.findall(r"^best +([0-9.]+) ms", report, re.MULTILINE)[0]))
        theirs.append(best_milliseconds(session, image))
    cells = f"{min(ours):.1f} ms | {min(theirs):.1f} ms | {min(theirs) / min(ours):.2f}×"
    print(f"| `{name}` | {cells} | {whole_run:.1f} s | {error:.0e} |", flush=True)
    return error <= TOLERANCE


def plan_resnet(options: argparse.Namespace) -> None:
    model = options.folder / "resnet50.onnx"
    text, seconds = tilewright(options, "plan", model, "--machine", "smv", "--json")
    moved = json.loads(text)["dram_bytes"]
    print(f"\nResNet-50 on smv moves {moved / 1e6:.1f} MB, and is planned in {seconds:.2f} s.")
    if options.smaug:
        layers = json.loads(options.smaug.read_bytes())["networks"]["resnet50"]
        theirs = ELEMENT_BYTES * sum(map(moved_elements, layers))
        print(f"SMAUG's tiles move {theirs / 1e6:.1f} MB, or {theirs / moved:.2f}× as much.")


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.networks", description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("build/bench/networks"))
    parser.add_argument("--command", type=Path, default=Path("build/tilewright"))
    parser.add_argument("--smaug", type=Path, help="a smaug_tilings.json to compare with")
    options = parser.parse_args()
    print("| Network | Tilewright | ONNX Runtime | Speed-up | Load, compile and run | Difference |")
    print("|---|--:|--:|--:|--:|--:|")
    agreements = [contest(name, options) for name in NETWORKS]
    plan_resnet(options)
    return int(not all(agreements))


if __name__ == "__main__":
    sys.exit(main())
