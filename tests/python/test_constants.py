"""Constant inputs. A test sees that a copy was kept by changing the elements behind its back."""

import gc
import json
import weakref

import numpy as np
from numpy.testing import assert_array_equal

import tilewright as hl

x = hl.Var("x")


def doubling():
    weights = hl.ImageParam(hl.Int(32), 1, "weights").set_constant()
    doubled, out = hl.Func("doubled"), hl.Func("out")
    doubled[x] = 2 * weights[x]
    out[x] = doubled[x] + x
    doubled.compute_root()
    return out, weights


def test_a_function_keeps_a_stage_until_it_gets_another_array():
    out, weights = doubling()
    assert weights.is_constant()
    function = hl.jit(out)
    array = np.ones(3, np.int32)
    assert_array_equal(function(array), [2, 3, 4])
    array[:] = 5
    assert_array_equal(function(array), [2, 3, 4])
    weights.reset()
    assert_array_equal(function(array), [10, 11, 12])
    # NumPy would give each of these the address of the one before, if that were free.
    for value in range(5):
        assert_array_equal(function(np.full(3, value, np.int32)), 2 * value + np.arange(3))


def test_views_of_one_array_are_told_apart():
    function = hl.jit(doubling()[0])
    array = np.arange(12, dtype=np.int32)
    for view in array[:2], array[::5][:2], array[::6], array[1:3], array[:3], array[2::-1]:
        assert_array_equal(function(view), 2 * view + np.arange(len(view)))


def test_the_last_array_is_released_with_the_code():
    function = hl.jit(doubling()[0])
    array = np.ones(3, np.int32)
    function(array)
    held = weakref.ref(array)
    del array, function
    gc.collect()
    assert held() is None


def test_explain_says_what_is_kept():
    out = doubling()[0]
    assert "`doubled` between calls, 40 bytes" in out.explain([10])
    groups = json.loads(out.explain_json([10]))["groups"]
    assert [group["kept"] for group in groups] == [[{"stage": "doubled", "bytes": 40}], []]
