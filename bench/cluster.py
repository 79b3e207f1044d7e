"""Runs pipelines over Zarr arrays on two worker processes, and checks them against one machine.

python -m bench.cluster [FOLDER]
"""

import math
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import dask.array as da
import numpy as np
import zarr
from dask.distributed import Client, LocalCluster
from dask.utils import parse_bytes

import tilewright as hl
import tilewright.dask

from .targets.pipelines import pyramid

WORKER_MEMORY = "500MB"
# The shape of each array, and of its chunks.
CASES = {
    "pyramid": ((45001, 45007), (4096, 4096)),
    "stencil3d": ((801, 803, 805), (128, 128, 256)),
}


@dataclass
class Outcome:
    is_equal: bool
    seconds: float
    array_bytes: int
    loads_by_worker: list[int]


def stencil3d() -> tuple[hl.Func, hl.ImageParam]:
    """The suite's 7-point stencil, with its border written as clamps."""
    x, y, z = axes = hl.vars("x y z")
    volume = hl.ImageParam(hl.Float(32), 3, "volume")
    c, result = hl.Func("clamped"), hl.Func("stencil3d")
    c[x, y, z] = volume[[hl.clamp(v, 1, volume.dim(d).extent() - 1) for d, v in enumerate(axes)]]
    before = 0.1 * c[x - 1, y, z] + 0.2 * c[x, y - 1, z] + 0.1 * c[x, y, z - 1]
    after = 0.2 * c[x + 1, y, z] + 0.2 * c[x, y + 1, z] + 0.2 * c[x, y, z + 1]
    result[x, y, z] = before + after + 0.1 * c[x, y, z]
    return result, volume


def pipeline_called(name: str) -> tuple[hl.Func | hl.Pipeline, hl.ImageParam]:
    if name == "stencil3d":
        return stencil3d()
    made = pyramid(hl, lanes=32)
    # Without its hand schedule.
    automatic = hl.Pipeline(made.output)
    automatic.apply_autoscheduler(hl.get_host_target(), hl.AutoschedulerParams())
    return automatic, made.image


def loads_here() -> int:
    return tilewright.dask._load.cache_info().misses


def run_on_cluster(
    name: str, shape: tuple[int, ...], chunks: tuple[int, ...], memory: str, folder: Path
) -> Outcome:
    func, image = pipeline_called(name)
    random = np.random.default_rng(0)
    is_float = image.type().is_float()
    whole = random.random(shape, np.float32) if is_float else random.integers(0, 256, shape, "u1")
    # Noise does not compress.
    source, result = (
        zarr.create_array(path, shape=shape, chunks=chunks, dtype=whole.dtype, compressors=None)
        for path in (folder / f"{name}-in.zarr", folder / f"{name}-out.zarr")
    )
    source[...] = whole
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=memory,
            host="127.0.0.1",
            dashboard_address=None,
            local_directory=str(folder),
        ) as cluster,
        Client(cluster) as client,
    ):
        start = time.perf_counter()
        lazy = tilewright.dask.apply(func, {image: da.from_zarr(source)}, shape=shape)
        da.store(lazy, result, lock=False)
        seconds = time.perf_counter() - start
        loads = list(client.run(loads_here).values())
    is_equal = np.array_equal(result[...].view(np.uint8), hl.jit(func)(whole).view(np.uint8))
    return Outcome(is_equal, seconds, whole.nbytes, loads)


def main() -> int:
    print("| Pipeline | Shape | Chunks | Size | Over a worker's limit | Time | Equal |")
    print("|---|---|---|---|---|---|---|")
    outcomes = []
    for name, (shape, chunks) in CASES.items():
        with tempfile.TemporaryDirectory(dir=sys.argv[1] if sys.argv[1:] else None) as folder:
            outcome = run_on_cluster(name, shape, chunks, WORKER_MEMORY, Path(folder))
        outcomes.append(outcome)
        count = math.prod(-(-n // side) for n, side in zip(shape, chunks, strict=True))
        print(
            f"| `{name}` | {'×'.join(map(str, shape))} | {count} "
            f"| {outcome.array_bytes / 1e9:.2f} GB "
            f"| {outcome.array_bytes / parse_bytes(WORKER_MEMORY):.2f}× "
            f"| {outcome.seconds:.0f} s | {'yes' if outcome.is_equal else 'NO'} |",
            flush=True,
        )
    return 0 if all(outcome.is_equal for outcome in outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
