"""Buffers, and arrays passed to compiled code."""

import gc
import weakref

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

import tilewright as hl

x, y = hl.vars("x y")
GRID = np.arange(35 * 41, dtype=np.float32).reshape(35, 41)


def scaling():
    image, gain = hl.ImageParam(hl.Float(32), 2, "image"), hl.Param(hl.Float(32), "gain")
    scaled = hl.Func("scaled")
    scaled[x, y] = image[x, y] * gain + x
    return scaled, image, gain


def expected(array, gain=2):
    return array * gain + np.arange(array.shape[1], dtype=np.float32)


@pytest.fixture(scope="module")
def scale():
    return hl.jit(scaling()[0])


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


LAYOUTS = {
    "dense": GRID,
    "fortran": np.asfortranarray(GRID),
    "flipped": GRID[::-1, ::-1],
    "stepped": GRID[::3, 1::2],
    "broadcast row": np.broadcast_to(GRID[0], GRID.shape),
    "broadcast column": np.broadcast_to(GRID[:, :1], GRID.shape),
    "unaligned": unaligned(GRID),
    "read-only": read_only(GRID),
    "empty": GRID[:0],
}


@pytest.mark.parametrize("array", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_passes_without_a_copy(scale, array):
    assert_array_equal(scale(array, 2), expected(array))
    view = np.asarray(hl.Buffer(array))
    assert_array_equal(view, array)
    assert array.size == 0 or np.shares_memory(view, array)


@pytest.mark.parametrize("out", [np.zeros_like(GRID, order="F"), np.zeros((70, 41), "f")[::-2]])
def test_any_writable_array_is_an_output(scale, out):
    assert scale(GRID, 2, out=out) is out
    assert_array_equal(out, expected(GRID))


def test_fortran_order_keeps_the_meaning_of_every_axis():
    image = hl.ImageParam(hl.Float(32), 2, "image")
    image.dim(0).set_min(0)
    r = hl.RDom([(1, image.width() - 1)])
    scan, result = hl.funcs("scan result")
    scan[x, y] = hl.BoundaryConditions.repeat_edge(image)[x + 1, y - 2] + hl.random_float()
    scan[r, y] += scan[r - 1, y] / image.height()
    result[x, y] = scan[x, y] + image[0, y]
    result.bound(y, 0, image.height()).set_estimates([(0, 41), (0, 35)])
    call, columns = hl.jit(result), np.asfortranarray(GRID)
    image.set(GRID)
    assert_array_equal(call(columns), result.interpret([41, 35]))
    assert call(columns).flags.f_contiguous and call(GRID).flags.c_contiguous
    with pytest.raises(hl.HalideError) as by_rows:
        call(GRID, shape=(30, 41))
    with pytest.raises(hl.HalideError) as by_columns:
        call(columns, shape=(30, 41))
    assert str(by_rows.value) == str(by_columns.value)


def test_arguments_go_by_position_or_name(scale):
    assert_array_equal(scale(gain=np.float64(3), image=GRID), expected(GRID, 3))
    assert_array_equal(scale(GRID, 2, shape=(2, 5)), expected(GRID[:2, :5]))
    scaled, image, gain = scaling()
    assert_array_equal(hl.jit(scaled, [gain, image])(2, GRID), expected(GRID))


def test_an_order_that_is_not_obvious_is_not_guessed():
    b, a = hl.ImageParam(hl.Float(32), 2, "b"), hl.ImageParam(hl.Float(32), 2, "a")
    subtract = hl.jit(hl.lambda_func(x, y, b[x, y] - a[x, y]))
    assert_array_equal(subtract(b=3 * GRID, a=GRID), 2 * GRID)
    with pytest.raises(hl.HalideError, match="by name"):
        subtract(3 * GRID, GRID)


def test_several_outputs_of_different_shapes():
    image = hl.ImageParam(hl.Float(32), 2)
    r = hl.RDom(image)
    signs, total = hl.funcs("signs total")
    signs[x, y] = (image[x, y], -image[x, y])
    total[()] = hl.sum(image[r.x, r.y])
    call = hl.jit([signs, total])
    plus, minus, added = call(GRID)
    assert_array_equal(plus, GRID)
    assert_array_equal(minus, -GRID)
    assert added.shape == () and added == GRID.sum()
    assert [each.shape for each in call(GRID, shape=[(1, 2), (1, 2), ()])] == [(1, 2), (1, 2), ()]


@pytest.mark.parametrize("dtype", [*"?bhilqBHILQefd"])
def test_a_call_sees_the_type_that_a_buffer_does(dtype):
    array = np.array([0, 1, 100], dtype)
    image = hl.ImageParam(hl.Buffer(array).type(), 1)
    copy = hl.Func(image)
    image.set(array)
    first, second = np.zeros_like(array), np.zeros_like(array)
    copy.realize(first)
    copy.compile_to_callable([image])(array, second)
    assert first.tolist() == second.tolist() == array.tolist()


def test_an_error_in_a_call_names_its_line():
    scaled, image, gain = scaling()
    call = scaled.compile_to_callable([image, gain])
    for fail in (
        lambda: scaled.realize(GRID.copy()),
        lambda: call(GRID, 2, read_only(GRID)),
        lambda: image.set(GRID[0]),
    ):
        line = fail.__code__.co_firstlineno
        with pytest.raises(hl.RuntimeError, match=f"test_arrays.py:{line}: error"):
            fail()


def test_a_callable_takes_its_outputs():
    scaled, image, gain = scaling()
    call = scaled.compile_to_callable([image, gain])
    out = np.zeros_like(GRID)
    assert call(hl.Buffer(GRID), scaled=out, gain=2) is None
    assert_array_equal(out, expected(GRID))
    with pytest.raises(hl.HalideError, match="scaled"):
        call(GRID, 2)


@pytest.mark.parametrize(
    "arguments, keywords, message",
    [
        ([GRID.astype("f8"), 2], {}, "`image`.*float32.*float64"),
        ([GRID[0], 2], {}, "`image`.*2 dimensions"),
        ([GRID.astype(">f4"), 2], {}, "byte order"),
        ([GRID.astype("c8"), 2], {}, "complex64"),
        ([as_strided(GRID, (2, 2), (6, 4)), 2], {}, "multiple"),
        ([np.broadcast_to(GRID[0, 0], (1, 2**31)), 2], {}, "extent"),
        ([as_strided(GRID, (2, 2), (2**33, 4)), 2], {}, "stride"),
        ([GRID.tolist(), 2], {}, "list"),
        ([np.ma.masked_equal(GRID, 3), 2], {}, "masked"),
        ([GRID, 2], {"out": read_only(GRID)}, "read-only"),
        ([GRID, 2], {"out": hl.Buffer(read_only(GRID)).cropped(0, 1, 2)}, "read-only"),
        ([GRID, 2], {"out": GRID}, "overlap"),
        ([GRID, 2], {"out": GRID.astype("i4")}, "`scaled`.*float32.*int32"),
        ([GRID, 2], {"out": GRID.copy(), "shape": (1, 1)}, "both"),
        ([GRID, 2], {"shape": (36, 41)}, "`image`"),
        ([GRID, 2], {"shape": (36,)}, "2 dimensions"),
        ([GRID, 2], {"shape": (-1, 3)}, "negative"),
        ([GRID, "2"], {}, "`gain`"),
        ([GRID], {}, "`gain`"),
        ([GRID, 2, 3], {}, "takes 2"),
        ([GRID, 2], {"gain": 2}, "twice"),
        ([GRID, 2], {"gian": 2}, "`gian`.*image, gain"),
    ],
)
def test_bad_arguments_are_named(scale, arguments, keywords, message):
    with pytest.raises(hl.HalideError, match=f"(?s)test_arrays.py:[0-9]+: error: .*{message}"):
        scale(*arguments, **keywords)


def test_a_mask_that_hides_nothing_and_a_named_target_are_accepted():
    image = hl.ImageParam(hl.Float(32), 2)
    double = hl.jit(hl.lambda_func(x, y, 2 * image[x, y]), target="host")
    assert_array_equal(double(np.ma.masked_equal(GRID, -1)), 2 * GRID)


def test_realize_writes_into_arrays_and_refuses_read_only_ones():
    f = hl.lambda_func(x, y, hl.f32(x + 41 * y))
    out = np.zeros_like(GRID)
    f.realize(hl.Buffer(out))
    assert_array_equal(out, GRID)
    f.realize(out[::-1])
    assert_array_equal(out, GRID[::-1])
    with pytest.raises(hl.HalideError, match="read-only"):
        f.realize(hl.Buffer(read_only(GRID)))


def test_a_read_only_buffer_stays_so():
    image = hl.ImageParam(hl.Float(32), 2)
    image.set(read_only(GRID))
    buffer = image.get().transposed(0, 1)
    assert not np.asarray(buffer).flags.writeable
    for write in (
        lambda: buffer.fill(1),
        lambda: buffer.copy_from(hl.Buffer(GRID)),
        lambda: buffer.__setitem__((0, 0), 1),
    ):
        with pytest.raises(hl.HalideError, match="read-only"):
            write()
    assert buffer.copy().fill(1).all_equal(1)


def test_dlpack_in_both_directions(scale):
    assert_array_equal(scale(OnlyDLPack(GRID), 2), expected(GRID))
    assert np.shares_memory(np.from_dlpack(hl.Buffer(OnlyDLPack(GRID))), GRID)


@pytest.mark.parametrize(
    "hold",
    [
        lambda array: hl.Buffer(array).sliced(1, 0),
        lambda array: np.asarray(hl.Buffer(array)),
        lambda array: hl.Buffer(array)[x, y] + 1,
        lambda array: hl.BoundaryConditions.repeat_edge(hl.Buffer(array)),
        lambda array: hl.jit(hl.Func(hl.Buffer(array))),
        lambda array: (image := hl.ImageParam(hl.Float(32), 2), image.set(array)),
    ],
)
def test_an_array_lives_exactly_as_long_as_its_holder(hold):
    array = GRID.copy()
    alive, holder = weakref.ref(array), hold(array)
    del array
    gc.collect()
    assert alive() is not None
    del holder
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("dtype", "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split())
def test_every_element_type(dtype):
    array = np.array([0, 1, 100], dtype)
    buffer = hl.Buffer(array)
    buffer[0] = buffer[2]
    assert array[0] == array[2] == buffer[0] and type(buffer[0]) is type(array.item(0))
    result = np.asarray(hl.Func(buffer).realize([3]))
    assert result.dtype == array.dtype and result.tolist() == array.tolist()


def test_axes_are_reversed_unless_asked_not_to_be():
    buffer = hl.Buffer(GRID, "grid")
    assert (buffer.name(), buffer.width(), buffer.height(), buffer[3, 1]) == ("grid", 41, 35, 44)
    assert hl.Buffer(GRID, reverse_axes=False)[1, 3] == buffer.reverse_axes()[1, 3] == 44
    assert memoryview(buffer).shape == (35, 41) and bytes(buffer) == GRID.tobytes()
    assert bytes(buffer.transposed(0, 1)) == GRID.T.tobytes()


def test_elements_are_checked():
    buffer = hl.Buffer(hl.UInt(8), [3, 2])
    buffer.set_min([10, -1])
    buffer[12, -1] = 7
    assert np.asarray(buffer)[0, 2] == 7 and buffer.contains([12, 0])
    for position in (13, 0), (9, 0), (2**70, 0):
        with pytest.raises(IndexError, match="10 to 12"):
            buffer[position]
    with pytest.raises(ValueError, match="2 dimensions"):
        buffer[10]
    for value in 256, -1, 0.5:
        with pytest.raises(hl.HalideError, match="uint8"):
            buffer[10, 0] = value


def test_views():
    buffer = hl.Buffer(GRID)
    assert_array_equal(buffer.cropped([(1, 2), (3, 4)]), GRID[3:7, 1:3])
    assert_array_equal(buffer.sliced(0, 5), GRID[:, 5])
    assert_array_equal(buffer.transposed([1, 0]), GRID.T)
    assert_array_equal(buffer.embedded(2), GRID[None])
    assert buffer.translated([5, 1])[5, 1] == 0 and buffer.left() == 0
    buffer.crop(0, 4, 2)
    assert hl.Buffer(buffer, "named").left() == hl.Buffer(buffer, reverse_axes=False).top() == 4
    assert (buffer.left(), buffer.right(), buffer.dim(1).stride()) == (4, 5, 41)
    pixels = hl.Buffer.make_interleaved(hl.UInt(8), 4, 5, 3)
    assert [pixels.dim(d).stride() for d in range(3)] == [3, 12, 1]
    visited = []
    hl.Buffer(hl.Int(8), [2, 2]).for_each_element(visited.append)
    assert visited == [[0, 0], [1, 0], [0, 1], [1, 1]]
