"""Pipelines through text, and through pickle."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import ROOT

import tilewright as hl

x, y, xi, u = hl.vars("x y xi u")
PHOTO = np.random.default_rng(0).integers(0, 256, (20, 30), np.uint8)


def again(value):
    return pickle.loads(pickle.dumps(value))


def scheduled():
    """With each kind of thing that a directive can name."""
    image, k = hl.ImageParam(hl.UInt(8), 2, "image"), hl.Param(hl.Int(32), "k", 3)
    k.set_range(1, 9)
    image.dim(0).set_min(0)
    table = hl.Buffer(np.arange(256, dtype=np.int32)[::-1], "table")
    r = hl.RDom([(0, k), (0, 2)])
    r.where(r.x != r.y)
    edge, total, out = hl.BoundaryConditions.mirror_image(image), hl.Func(), hl.Func("out")
    total[x, y] += table[hl.i32(edge[x + r.x, y + r.y])] * k
    out[x, y] = (total[x, y] + total[x + 1, y], hl.random_float())
    total.update().rfactor(r.y, u).compute_at(total, y)
    total.compute_at(out, y)
    image.in_().compute_root().split(hl._0, hl._0, xi, 4)
    out.split(x, x, xi, k).specialize(image.width() > 8).parallel(y)
    out.prefetch(image, y, y, k)
    image.set(PHOTO)
    return out, image, k


def test_a_func_keeps_its_text_its_inputs_and_its_result():
    out, _, _ = scheduled()
    other = again(out)
    assert isinstance(other, hl.Func) and not other._handle.same_as(out._handle)
    assert sorted(other.to_text().splitlines()) == sorted(out.to_text().splitlines())
    for ours, theirs in zip(out.realize([30, 20]), other.realize([30, 20]), strict=True):
        assert_array_equal(ours, theirs)


def test_inputs_that_are_pickled_with_it_stay_its_inputs():
    out, image, k = scheduled()
    other, other_image, also_image, other_k = again((out, image, out.get_input("image"), k))
    for each in (k, other_k):
        each.set(5)
    image.set(PHOTO[::-1])
    also_image.set(PHOTO[::-1])
    assert_array_equal(other_image.get(), PHOTO[::-1])
    assert_array_equal(out.realize([9, 9])[0], other.realize([9, 9])[0])
    other_k.set(10)
    with pytest.raises(hl.RuntimeError, match="must be at most 9"):
        other.realize([9, 9])
    assert k.get() == 5


def test_a_pipeline_with_several_outputs_and_an_iteration():
    start = hl.ImageParam(hl.Int(32), 1, "start")
    edge, step = hl.BoundaryConditions.repeat_edge(start), hl.Func("step")
    step[x] = edge[x - 1] + edge[x + 1]
    last = hl.iterate(step, 3)
    twice = hl.lambda_func(x, last[x] * 2)
    pipeline = hl.Pipeline([twice, last]).autoschedule()
    pipeline.add_requirement(start.width() > 2, "too short")
    start.set(np.array([0, 0, 1, 0, 0], np.int32))
    other = again(pipeline)
    assert other.to_text() == pipeline.to_text()
    assert [np.asarray(each).tolist() for each in other.realize([5])] == [
        [2, 6, 0, 6, 2],
        [1, 3, 0, 3, 1],
    ]


def test_compiled_functions_keep_their_arguments():
    image, unused = hl.ImageParam(hl.UInt(8), 2, "image"), hl.Param(hl.Float(32), "unused")
    k, offsets = hl.Param(hl.UInt(8)), hl.Buffer(np.array([1, 2, 3], np.uint8))
    offsets.translate([-1])
    f = hl.lambda_func(x, y, image[x, y] * k + offsets[-1])
    function = hl.jit(f, [k, unused, image], hl.get_host_target())
    f[0, 0] = hl.u8(0)
    assert_array_equal(again(function)(2, 0.0, image=PHOTO), PHOTO * 2 + 1)


def test_a_buffer_keeps_its_place_and_its_order_in_memory():
    pixels = hl.Buffer.make_interleaved(hl.UInt(8), 4, 5, 3).translated([1, 2, 0])
    pixels[2, 6, 1] = 9
    assert repr(again(pixels)) == repr(pixels) and again(pixels)[2, 6, 1] == 9
    assert again(hl.Buffer.make_scalar(hl.Int(8)).fill(3))[()] == 3


def test_a_copy_is_the_same_func_and_a_deep_copy_is_another():
    f = hl.lambda_func(x, x)
    shallow, deep = copy.copy(f), copy.deepcopy(f)
    f[0] = 7
    assert (shallow.realize([1])[0], deep.realize([1])[0]) == (7, 0)


def test_a_constant_buffer_of_a_text_is_read_again_after_set():
    text = (
        "constant input w: i32[x]\ng(x) = w(x) * 2\noutput f(x) = g(x)\nschedule\n g.compute_root()"
    )
    pipeline = hl.from_text(text, buffers={"w": hl.Buffer(np.ones(4, np.int32), "w")})
    call, out = pipeline.compile_to_callable([]), np.zeros(4, np.int32)
    call(out)
    pipeline.get_input("w").set(np.full(4, 3, np.int32))
    call(out)
    assert out.tolist() == [6] * 4


def test_text_takes_the_inputs_that_it_is_given():
    text = (ROOT / "examples/blur.tw").read_text()
    photo = hl.ImageParam(hl.UInt(8), 2, "photo").set_constant()
    photo.dim(0).set_extent(4)
    pipeline = hl.from_text(text, {"photo": photo})
    assert photo.is_constant() and "constrain photo.extent(0) = 4" in pipeline.to_text()
    blur = hl.jit(pipeline, [photo])
    assert blur(np.full((4, 4), 9, np.uint8)).tolist() == [[9] * 4] * 4
    with pytest.raises(hl.CompileError, match="`photo` differs"):
        hl.from_text(text, {"photo": hl.ImageParam(hl.Int(8), 2)})
    with pytest.raises(hl.CompileError, match="no input or parameter called `blur`"):
        hl.from_text(text, {"blur": photo})
    with pytest.raises(hl.CompileError, match=r"^mine\.tw:1:"):
        hl.from_text("output", file="mine.tw")
