"""The thirty textbook kernels, optimised, against their originals."""

import ctypes

import pytest
from support import COMMAND

from bench.nests.compilers import Toolchain, shared_library
from bench.nests.data import small_difference
from bench.nests.suite import KERNELS, chosen_kernels

FLAGS = ["-O1", "-march=native", "-Wall", "-Wextra", "-Werror", "-Wno-unknown-pragmas"]


@pytest.fixture
def toolchain(tmp_path):
    return Toolchain(COMMAND, [], FLAGS, tmp_path)


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.name)
def test_a_kernel_agrees_with_its_original(kernel, toolchain):
    optimised, _ = toolchain.tilewright(kernel)
    original = toolchain.peer(kernel, "clang")
    assert small_difference(kernel, ctypes.CDLL(original), ctypes.CDLL(optimised)) is None


def test_the_comparison_sees_a_lost_term(toolchain, tmp_path):
    (kernel,) = chosen_kernels(["trisolv"])
    broken = tmp_path / "broken.c"
    broken.write_text(kernel.source.read_text().replace("j = 0; j < i", "j = 1; j < i"))
    original = ctypes.CDLL(toolchain.peer(kernel, "clang"))
    other = ctypes.CDLL(shared_library(broken, FLAGS, tmp_path))
    assert "gives x[1]" in small_difference(kernel, original, other)
