"""Schedules and compiles the kernels with Halide, and keeps each as a shared library."""

import argparse
import hashlib
import importlib.metadata
import multiprocessing
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import halide as hl

from ..timing import core_count
from . import halide_peer
from .halide_peer import ADAMS, FUNCTION, MULLAPUDI, NARROW_ADAMS, RUNTIME
from .kernels import Kernel, define, set_estimates
from .problems import Convolution, Pooling
from .suite import add_choice_arguments, chosen_kernels

SEARCH_LIMIT_SECONDS = 120
SEARCH_LIMIT_BYTES = 8 << 30


def _link(library: Path) -> None:
    """Replaces the object of the same name, so that no library is ever seen half written."""
    code, linked = library.with_suffix(".o"), library.with_suffix(".new")
    subprocess.run(["clang-22", "-shared", "-o", linked, code], check=True)
    linked.replace(library)
    code.unlink()


def _settings(autoscheduler: str) -> dict[str, str]:
    settings = {"parallelism": str(core_count())}
    if autoscheduler == NARROW_ADAMS:
        settings["beam_size"] = str(halide_peer.NARROW_BEAM)
    if autoscheduler == MULLAPUDI:
        sizes = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
        kibibytes = max(int(size.read_text().rstrip("K\n")) for size in sizes)
        settings["last_level_cache_size"] = str(kibibytes << 10)
    return settings


def _cache_key(pipeline: Any, target: Any, settings: dict[str, str]) -> str:
    """All that a peer depends on. A result is kept for as long as this stays the same."""
    digest = hashlib.sha256(hl.serialize_pipeline(pipeline)).hexdigest()
    return f"{importlib.metadata.version('halide')} {target} {settings} {digest}\n"


def _search(pipeline: Any, target: Any, autoscheduler: str) -> str:
    """Gives the schedule as source. Past a limit, it raises or the process ends."""
    unlimited = resource.RLIM_INFINITY
    resource.setrlimit(resource.RLIMIT_AS, (SEARCH_LIMIT_BYTES, SEARCH_LIMIT_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (SEARCH_LIMIT_SECONDS, unlimited))
    plugin = ADAMS if autoscheduler == NARROW_ADAMS else autoscheduler
    settings = hl.AutoschedulerParams(plugin, _settings(autoscheduler))
    results = pipeline.apply_autoscheduler(target, settings)
    resource.setrlimit(resource.RLIMIT_CPU, (unlimited, unlimited))
    return str(results.schedule_source)


def _is_slow(kernel: Kernel, autoscheduler: str) -> bool:
    problem = kernel.problem
    is_padded = isinstance(problem, Convolution | Pooling) and problem.window.padding > 0
    return is_padded and autoscheduler == ADAMS


def _compile(kernel: Kernel, autoscheduler: str, library: Path, is_quick: bool) -> None:
    target = hl.get_host_target().with_feature(hl.TargetFeature.NoRuntime)
    inputs, out = define(hl, kernel)
    set_estimates(kernel, inputs, out)
    pipeline = hl.Pipeline(out)

    key = _cache_key(pipeline, target, _settings(autoscheduler))
    key_file, failure, schedule = map(library.with_suffix, [".key", ".failed", ".schedule"])
    if (library.exists() or failure.exists()) and key_file.read_text() == key:
        return
    for stale in (library, failure, schedule):
        stale.unlink(missing_ok=True)
    key_file.write_text(key)
    if is_quick and _is_slow(kernel, autoscheduler):
        return

    print(f"Compiling {kernel.name} with {autoscheduler}: ", end="", flush=True)
    try:
        schedule.write_text(_search(pipeline, target, autoscheduler))
        searched = time.process_time()
        pipeline.compile_to_object(str(library.with_suffix(".o")), inputs, FUNCTION, target)
    except (hl.HalideError, MemoryError) as error:
        failure.write_text(str(error).strip())
        sys.exit(1)
    _link(library)
    print(f"searched for {searched:.1f} s of CPU time, {time.process_time():.1f} s in all")


def _compile_in_child(kernel: Kernel, autoscheduler: str, folder: Path, is_quick: bool) -> None:
    """A fresh fork also numbers Halide's generated names alike each time, as the key needs."""
    library = halide_peer.peer_file(folder, kernel.name, autoscheduler, ".so")
    context = multiprocessing.get_context("fork")
    child = context.Process(target=_compile, args=(kernel, autoscheduler, library, is_quick))
    child.start()
    child.join()
    if not child.exitcode:
        return
    failure = library.with_suffix(".failed")
    if child.exitcode < 0:
        failure.write_text(f"while scheduling: {signal.strsignal(-child.exitcode)}")
    if not failure.exists():
        sys.exit(f"error: cannot compile {kernel.name} with {autoscheduler}")
    print(f"failed: {failure.read_text()}\n  delete {failure} to try again", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.tensors.compile_peers", description=__doc__)
    add_choice_arguments(parser)
    add = parser.add_argument
    add("--halide-folder", type=Path, default=halide_peer.DEFAULT_FOLDER, metavar="DIR")
    add("--quick", action="store_true", help="give padded layers only Adams2019's narrow beam")
    options = parser.parse_args()
    kernels, folder = chosen_kernels(parser, options), options.halide_folder

    folder.mkdir(parents=True, exist_ok=True)
    hl.compile_standalone_runtime(str((folder / RUNTIME).with_suffix(".o")), hl.get_host_target())
    _link(folder / RUNTIME)
    for autoscheduler in (ADAMS, MULLAPUDI):
        hl.load_plugin(f"{hl.install_dir()}/lib64/libautoschedule_{autoscheduler.lower()}.so")
    for kernel in kernels:
        for autoscheduler in halide_peer.autoschedulers(folder, kernel.name):
            _compile_in_child(kernel, autoscheduler, folder, options.quick)


if __name__ == "__main__":
    main()
