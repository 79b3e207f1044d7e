"""Faults that compilers of this kind have shipped, where no test of the compiler covers them."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilewright as hl

x, y, u = hl.vars("x y u")


@pytest.mark.parametrize("tail", [hl.TailStrategy.Auto, hl.TailStrategy.GuardWithIf])
@pytest.mark.parametrize("factored", [False, True])
def test_lanes_past_the_end_leave_a_product_alone(tail, factored):
    r = hl.RDom([(0, 5)])
    outer, inner = hl.RVar("outer"), hl.RVar("inner")
    total = hl.Func("total")
    total[()] = 1
    total[()] *= hl.Buffer(np.full(5, 2, np.int32))[r]
    update = total.update().split(r.x, outer, inner, 8, tail)
    if factored:
        update.rfactor(inner, u).compute_root().vectorize(u).update().vectorize(u)
    else:
        update.atomic().vectorize(inner)
    assert total.realize()[()] == 32


def test_a_loop_bound_wraps_in_its_own_type():
    n = hl.Param(hl.UInt(8), "n")
    count = hl.Func("count")
    count[()] = hl.sum(hl.RDom([(0, n + 10)]), 1)
    assert [hl.jit(count)(value, shape=()) for value in (245, 246, 250)] == [255, 0, 4]


def test_no_read_is_hoisted_past_a_write_or_an_empty_loop():
    n = hl.Param(hl.Int(32), "n")
    k = hl.RDom([(0, n)])
    # Element 0 is the counter. Even steps raise it, and odd steps copy it to the next element.
    f = hl.Func("f")
    f[x] = hl.undef(hl.Int(32))
    f[hl.select(k % 2 == 0, 0, k / 2 + 1)] = f[0] + hl.select(k % 2 == 0, 1, 0)
    for steps, expected in (0, [0, -1, -1, -1]), (6, [3, 1, 2, 3]):
        memory = np.array([0, -1, -1, -1], np.int32)
        assert hl.jit(f)(steps, out=memory).tolist() == expected


SIZE = 512


def matrix_product(spelling):
    a, b = (hl.ImageParam(hl.Float(32), 1 if spelling == "flat" else 2, name) for name in "ab")
    k = hl.RDom([(0, a.width() if spelling == "run-time" else SIZE)])
    f = hl.Func("f")
    if spelling == "flat":
        f[x, y] += a[y * SIZE + k] * b[k * SIZE + x]
    elif spelling == "swapped":
        f[x, y] += b[x, k] * a[k, y]
    else:
        f[x, y] += a[k, y] * b[x, k]
    return f.set_estimates([(0, SIZE), (0, SIZE)]), [a, b]


@pytest.mark.parametrize("spelling", ["run-time", "flat", "swapped"])
def test_every_spelling_of_a_matrix_product_gets_one_schedule(spelling):
    f, inputs = matrix_product(spelling)
    schedule, expected = f.schedule_text(), matrix_product("constant")[0].schedule_text()
    if spelling == "run-time":
        # A reduction of unknown length is cut into blocks, so that its copies stay bounded.
        kernel = re.compile(r"split\(\w+, \w+, ([xy]i, \d+)|(pack\(\w+)")
        assert len(set(kernel.findall(schedule))) >= 3
        assert set(kernel.findall(schedule)) == set(kernel.findall(expected))
    else:
        assert schedule == expected

    left, right = np.random.default_rng(1).integers(0, 4, (2, SIZE, SIZE)).astype(np.float32)
    arrays = [m.ravel() if spelling == "flat" else m for m in (left, right)]
    assert_array_equal(hl.jit(f, inputs)(*arrays, shape=(SIZE, SIZE)), left @ right)
