"""Links a pipeline into a program for qemu-user, and counts what that executes."""

import importlib
import os
import subprocess
import threading
from pathlib import Path

from .pipelines import Benchmark

HERE = Path(__file__).parent
HEXAGON, ARM = "hexagon-32-noos-hvx", "arm-64-linux"
LANES = {"qemu-hexagon": 128, "qemu-aarch64": 16}
LINKERS = {
    "qemu-hexagon": "clang-22 --target=hexagon-unknown-linux-musl -mcpu=hexagonv66 -G0 "
    "-ffreestanding -nostdlib -nostdlibinc -static -fuse-ld=lld",
    "qemu-aarch64": "aarch64-linux-gnu-gcc -static -pthread",
}


def link(program: Path, emulator: str, macros: dict[str, int | str]) -> None:
    """Makes `program` of its object and of caller.c, which takes the `macros`."""
    command = [*LINKERS[emulator].split(), "-O2", f"-I{HERE}/../../include/halide"]
    command += [f"-D{macro}={value}" for macro, value in macros.items()]
    linked = subprocess.run(
        [*command, HERE / "caller.c", f"{program}.o", "-o", program], capture_output=True, text=True
    )
    if linked.returncode:
        raise RuntimeError(linked.stderr)


def build(
    program: Path,
    benchmark: Benchmark,
    package: str,
    target: str,
    emulator: str,
    size: tuple[int, int],
) -> None:
    hl = importlib.import_module(package)
    defined = benchmark.define(hl, LANES[emulator])
    files = {hl.OutputFileType.object: f"{program}.o", hl.OutputFileType.assembly: f"{program}.s"}
    defined.output.compile_to(files, [defined.image], "pipeline", hl.Target(target))
    shape = {"WIDTH": size[0], "HEIGHT": size[1], "MARGIN": benchmark.margin}
    link(program, emulator, {**shape, "BYTES": benchmark.element_bytes})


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
