"""Contestants take turns on all the cores."""

import argparse
import ctypes
import os
import statistics
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROUNDS = 3
# Beside a run this long, waking the workers and filling the caches cost nothing.
LONG_RUN_SECONDS = 0.2
# A contestant whose runs have taken this long gets no more turns.
ENOUGH_SECONDS = 2.5


@dataclass
class Timed:
    run: Callable[[], object]
    # Comes before each run, off the clock.
    prepare: Callable[[], object] = field(default=lambda: None, kw_only=True)
    samples: list[float] = field(default_factory=list, kw_only=True)


@dataclass(frozen=True)
class Timing:
    best: float
    median: float


def timing_of(contestant: Timed) -> Timing:
    return Timing(min(contestant.samples), statistics.median(contestant.samples))


def positive(text: str) -> float:
    """For an option that gives seconds or a factor."""
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return float(text)


def core_count() -> int:
    return len(os.sched_getaffinity(0))


def retain_freed_memory() -> None:
    """So that no contestant's temporary buffers fault pages after their first use."""
    trim_threshold, top_pad, mmap_max = -1, -2, -4
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(mmap_max, 0)
    mallopt(trim_threshold, -1)
    # The heaps of other threads are 64 MiB each, and are dropped unless this much is to be kept.
    mallopt(top_pad, 64 << 20)


def _is_running(task: Path) -> bool:
    try:
        return ") R " in (task / "stat").read_text()
    except (FileNotFoundError, ProcessLookupError):  # The thread has just ended.
        return False


def wait_for_workers_to_sleep() -> None:
    """A pool spins for a while after a run, which would take cores from the next contestant."""
    deadline = time.monotonic() + 10
    own = str(threading.get_native_id())
    while any(task.name != own and _is_running(task) for task in Path("/proc/self/task").iterdir()):
        if time.monotonic() > deadline:
            raise RuntimeError("a worker thread never stops spinning")
        time.sleep(0.002)


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def warm_up(contestant: Timed) -> float:
    """One run, which counts only if it is long."""
    wait_for_workers_to_sleep()
    contestant.prepare()
    seconds = seconds_of(contestant.run)
    if seconds >= LONG_RUN_SECONDS:
        contestant.samples.append(seconds)
    return seconds


def time_interleaved(contestants: Sequence[Timed], seconds_each: float) -> None:
    for _ in range(ROUNDS):
        for contestant in contestants:
            if sum(contestant.samples) > max(ENOUGH_SECONDS, 2 * seconds_each):
                continue
            first = warm_up(contestant)
            spent = first if first >= LONG_RUN_SECONDS else 0
            while spent < seconds_each / ROUNDS:
                contestant.prepare()
                contestant.samples.append(seconds_of(contestant.run))
                spent += contestant.samples[-1]
