"""The tensor benchmark's tables, kernels and comparison."""

import itertools
from collections import Counter

import numpy as np
import pytest

from bench.tensors import contest, suite
from bench.tensors.data import blank, difference, random_inputs
from bench.tensors.kernels import Kernel
from bench.tensors.problems import (
    Convolution,
    Pooling,
    Product,
    QuantisedProduct,
    Window,
    total_terms,
)


@pytest.mark.parametrize(
    ("network", "layers", "features", "unit", "published"),
    [(suite.resnet50, 53, 2048, 1e8, 41), (suite.mobilenet_v2, 52, 1280, 1e7, 30)],
)
def test_a_network_has_its_published_multiply_adds(network, layers, features, unit, published):
    convolutions = list(network())
    assert len(convolutions) == layers
    assert convolutions[-1].operands()[-1].shape == (1, features, 7, 7)
    classifier = features * 1000
    assert round((sum(map(total_terms, convolutions)) + classifier) / unit) == published


def test_each_kernel_has_a_name_of_its_own():
    kernels = suite.all_kernels()
    assert len({kernel.name for kernel in kernels}) == len(kernels)
    families = Counter(kernel.family for kernel in kernels)
    assert [families[family] for family in suite.FAMILIES] == [16, 16, 23, 23, 30, 30, 17]


def run(problem, inputs, channels_last=False):
    kernel = Kernel("tiny", "extra", problem, channels_last)
    arrays = [*contest.in_layout(kernel, inputs, True), blank(kernel.operands()[-1], True)]
    ours = contest.tilewright(kernel, arrays, marks_constants=False)
    ours.run()
    return ours.result()


@pytest.mark.parametrize(
    "problem",
    [
        *[suite.matrix_product(5, 6, 7, form, "float32") for form in ("nn", "nt", "tn")],
        suite.matrix_product(5, 6, 7, "tt", "float64"),
        Product(("ik", "k", "i"), {"i": 5, "k": 7}),
        Product(("k", "kj", "j"), {"j": 6, "k": 7}),
        Product(("bik", "bkj", "bij"), {"b": 2, "i": 5, "j": 6, "k": 7}, in_place=True),
    ],
)
def test_a_product_agrees_with_numpy(problem):
    inputs = random_inputs(problem, True)
    expected = np.einsum("{},{}->{}".format(*problem.axes), *inputs)
    peer = contest.matmul(problem, inputs, True)
    peer.run()
    assert difference(problem, peer.result(), expected) is None
    assert difference(problem, run(problem, inputs), expected) is None


def test_a_quantised_product_agrees_with_numpy():
    problem = QuantisedProduct(9, 10, 7, scale=2**-7)
    a, b = inputs = random_inputs(problem, True)
    expected = np.clip(np.rint(a.astype(int) @ b.astype(int) * problem.scale) + 128, 0, 255)
    assert {0, 255} < set(expected.flat)
    np.testing.assert_array_equal(run(problem, inputs), expected)


def under_each_tap(image, window, exterior):
    padding = [(0, 0)] * 2 + [(window.padding, window.padding)] * window.rank
    padded = np.pad(image.astype(float), padding, constant_values=exterior)
    last = padded.shape[-1] - (window.taps - 1) * window.dilation
    for tap in itertools.product(range(window.taps), repeat=window.rank):
        starts = [each * window.dilation for each in tap]
        yield tap, padded[..., *[slice(start, start + last, window.stride) for start in starts]]


def slide(problem, image, weights=None, bias=None):
    if isinstance(problem, Pooling):
        exterior, combine = (-np.inf, np.max) if problem.kind == "max" else (0, np.mean)
        return combine([view for _, view in under_each_tap(image, problem.window, exterior)], 0)
    total = 0
    for tap, view in under_each_tap(image, problem.window, 0):
        matrices = weights[..., *tap].reshape(problem.groups, -1, weights.shape[1])
        total += matrices @ view.reshape(problem.groups, weights.shape[1], -1)
    total = total.reshape(len(bias), -1) + bias[:, None]
    return np.maximum(total, 0).reshape(1, len(bias), *view.shape[2:])


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize(
    "problem",
    [
        Convolution(Window(6, 1, stride=2), 3, 5),
        Convolution(Window(6, 3, stride=2, padding=1), 4, 4, groups=4),
        Convolution(Window(6, 3, padding=2, dilation=2), 4, 6, groups=2),
        Convolution(Window(9, 5, padding=2, rank=1), 3, 5),
        Convolution(Window(4, 3, padding=1, rank=3), 2, 3),
        Pooling("max", Window(6, 3, stride=2, padding=1), 3),
        Pooling("average", Window(6, 3, padding=1), 3),
    ],
)
def test_a_window_agrees_with_numpy(problem, channels_last):
    inputs = random_inputs(problem, True)
    expected = slide(problem, *inputs)
    assert difference(problem, run(problem, inputs, channels_last), expected) is None


def test_the_comparison_notices_a_lost_term_and_an_unwritten_output():
    problem = suite.matrix_product(16, 16, 16384, "nn", "float32")
    a, b = random_inputs(problem, True)
    assert a.ctypes.data % 64 == b.ctypes.data % 64 == 0
    assert "where the library gives" in difference(problem, a[:, 1:] @ b[1:], a @ b)
    assert "nan at (0, 0)" in difference(problem, blank(problem.operands()[-1], True), a @ b)
