"""Foreign targets from Python, in process and ahead of time."""

import subprocess

import numpy as np
import pytest

import tilewright as hl
from bench.targets.pipelines import BENCHMARKS, pyramid
from bench.targets.programs import ARM, HEXAGON, build, link


@pytest.mark.parametrize("placement", ["all", "levels", "levels and output"])
def test_the_pyramid_is_exact_under_its_hexagon_schedule(placement):
    defined = pyramid(hl, 128)
    if placement != "all":
        for level in defined.levels:
            level.hexagon()
    if placement == "levels and output":
        defined.output.hexagon()
    target = hl.Target(HEXAGON if placement == "all" else "host-hvx")
    for width in (2304, 2101, 128, 3):
        picture = np.random.default_rng(width).integers(0, 256, (9, width), np.uint8)
        defined.image.set(picture)
        result = defined.output.realize([width, 9], target)
        assert np.array_equal(result, defined.output.interpret([width, 9]))


@pytest.mark.parametrize(("target", "emulator"), [(HEXAGON, "qemu-hexagon"), (ARM, "qemu-aarch64")])
def test_an_object_links_and_runs_on_its_target(target, emulator, tmp_path):
    program = tmp_path / "blur"
    build(program, BENCHMARKS["blur"], "tilewright", target, emulator, (300, 70))
    output = subprocess.run([emulator, program], capture_output=True, check=True).stdout

    state, noise = 1, []
    for _ in range(302 * 72 * 2):
        state = (state * 1664525 + 1013904223) % 2**32
        noise.append(state >> 24)
    image = np.array(noise, np.uint8).view(np.uint16).reshape(72, 302)
    across = (image[:, :-2] + image[:, 1:-1] + image[:, 2:]) // 3
    assert output == ((across[:-2] + across[1:-1] + across[2:]) // 3).tobytes()


def test_a_refusal_on_hexagon_cuts_a_long_name_short(tmp_path):
    name, image = "f" * 3000, hl.ImageParam(hl.Int(32), 2, "image")
    hl.Func(image).compile_to_object(tmp_path / "f.o", [image], name, hl.Target(HEXAGON))
    macros = {"pipeline": name, "WIDTH": 4, "HEIGHT": 4, "BYTES": 1, "MARGIN": 0}
    link(tmp_path / "f", "qemu-hexagon", macros)
    done = subprocess.run(["qemu-hexagon", tmp_path / "f"], capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.startswith(name[:200] + ": error: ")


def test_an_unknown_target_lists_the_known_ones():
    with pytest.raises(hl.HalideError, match="arm-64-linux and hexagon-32-noos-hvx"):
        hl.Target("aarch64")
