"""Pipelines over Dask arrays."""

import dask
import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilewright as hl
from bench.cluster import run_on_cluster
from bench.targets.pipelines import pyramid
from tilewright.dask import apply

x, y = hl.vars("x y")
NOISE = np.random.default_rng(0).integers(0, 256, (45, 70), np.uint8)
BOUNDARIES = hl.BoundaryConditions


class Watched:
    """An array that notes which of its elements are read."""

    def __init__(self, array):
        self._array, self.is_read = array, np.zeros(array.shape, bool)
        self.shape, self.dtype, self.ndim = array.shape, array.dtype, array.ndim

    def __getitem__(self, slices):
        self.is_read[slices] = True
        return self._array[slices]


@pytest.fixture
def image():
    return hl.ImageParam(hl.UInt(8), 2, "image")


def agree(f, image, shape=None, blocks=(8, 16), **options):
    result = apply(f, {image: da.from_array(NOISE, chunks=blocks)}, shape=shape, **options)
    assert_array_equal(result.compute(), hl.jit(f)(NOISE, shape=shape), strict=True)
    return result


@pytest.mark.parametrize(
    "boundary",
    [
        BOUNDARIES.repeat_edge,
        BOUNDARIES.repeat_image,
        BOUNDARIES.mirror_image,
        BOUNDARIES.mirror_interior,
        lambda image: BOUNDARIES.constant_exterior(image, 7),
    ],
)
def test_boundaries_apply_at_the_whole_arrays_edges(image, boundary):
    edge = boundary(image)
    f = hl.lambda_func(x, y, edge[x - 2, y + 1] - edge[x + 1, y - 3])
    assert agree(f, image).chunksize == (8, 16)
    agree(hl.lambda_func(x, y, edge[x - 150, y - 100]), image, shape=(250, 400), chunks=90)

    watched = Watched(NOISE)
    lazy = apply(f, {image: da.from_array(watched, chunks=1, name=False)}, chunks=(8, 16))
    assert not watched.is_read.any()
    lazy.blocks[2, 1].compute()
    expected = np.zeros_like(watched.is_read)
    expected[16 - 3 : 24 + 1, 16 - 2 : 32 + 1] = True
    assert_array_equal(watched.is_read, expected)


def test_changes_of_rate(image):
    edge = BOUNDARIES.repeat_edge(image)
    half = hl.lambda_func(x, y, edge[2 * x - 1, 2 * y] ^ edge[2 * x + 2, 2 * y + 1])
    assert agree(half, image, shape=(23, 35)).chunksize == (4, 8)
    coarse = BOUNDARIES.mirror_interior(half, [(0, image.width() // 2), (0, image.height() // 2)])
    double = hl.lambda_func(x, y, coarse[x // 4 - 1, y // 4] + coarse[x // 4, y // 4 + 1])
    agree(double, image, shape=(91, 141))


def test_shapes_and_coordinates_are_the_wholes(image):
    f = hl.Func("f")
    f[x, y] = image[image.width() - 1 - x, y] + hl.u8(x * y + hl.random_int())
    image.dim(0).set_bounds(0, 70)
    agree(f.vectorize(x, 8).parallel(y), image)
    with pytest.raises(hl.RuntimeError, match="constrained to 70 but is 60"):
        apply(f, {image: NOISE[:, :60]}).compute()


def test_floats_are_rewritten_as_for_the_whole(image):
    edge = BOUNDARIES.repeat_edge(image)
    resized = edge[hl.i32(hl.f32(x * 70) / image.width()), y]
    scale = hl.f32(image.height()) + image.left()
    agree(hl.lambda_func(x, y, resized / scale + image.dim(1).stride()), image)


def test_a_mirror_within_the_array_reads_only_what_is_near(image):
    watched = Watched(NOISE)
    edge = BOUNDARIES.mirror_image(image, [(3, image.width() - 6), (0, image.height())])
    f = hl.lambda_func(x, y, edge[x + 1, y])
    agree(f, image)
    apply(f, {image: da.from_array(watched, chunks=1, name=False)}, chunks=10).blocks[
        0, 3
    ].compute()
    assert np.flatnonzero(watched.is_read[0]).tolist() == list(range(31, 41))


def test_a_short_constrained_axis_can_still_be_unrolled(image):
    f = hl.lambda_func(x, y, image[x, y]).reorder(y, x).unroll(y)
    f.output_buffer().dim(1).set_bounds(0, 3)
    assert agree(f, image, shape=(3, 70)).chunksize == (3, 16)
    agree(f, image, shape=(3, 70), chunks=2)


def test_scans_and_reductions(image):
    r = hl.RDom([(1, image.width() - 1)])
    scan = hl.lambda_func(x, y, hl.i32(image[x, y]))
    scan[r, y] += scan[r - 1, y]
    assert agree(scan, image).chunksize == (8, 70)
    agree(scan, image, chunks=20)

    rows = hl.lambda_func(y, hl.sum(hl.i32(image[hl.RDom([(0, image.width())]), y])))
    with dask.config.set({"array.chunk-size": 500}):
        assert max(agree(rows, image, shape=45).chunksize) * 70 <= 4 * 8 * 16
    agree(hl.lambda_func(hl.maximum(image[tuple(hl.RDom(image))])), image, shape=())


def test_an_iteration_lives_on_the_whole(image):
    edge = BOUNDARIES.repeat_edge(image)
    agree(hl.iterate(hl.lambda_func(x, y, edge[x - 1, y] + edge[x, y + 1]), 3), image)


def test_several_inputs_and_results(image):
    other, fixed = hl.ImageParam(hl.Float(32), 1), hl.ImageParam(hl.Int(32), 1, "fixed")
    gain, offset = hl.Param(hl.Float(32), "gain"), hl.Param(hl.Int(32), "offset", 4)
    fixed.set(np.arange(256, dtype=np.int32) ** 2)
    f = hl.lambda_func(x, y, other[x] * gain)
    g = hl.Func("g")
    g[x, y] = (fixed[hl.i32(image[x, y])] + offset, image[x, y] > 9)
    line = np.arange(70, dtype=">f4")
    inputs = {"image": da.from_array(NOISE, chunks=13), other: line, gain: 0.5}
    scaled, squares, bright = dask.compute(*apply([f, g], inputs))
    assert_array_equal(scaled, np.broadcast_to(line / 2, NOISE.shape))
    assert_array_equal(squares, NOISE.astype(np.int32) ** 2 + 4, strict=True)
    assert_array_equal(bright, NOISE > 9, strict=True)
    assert gain.get() == 0 and "estimate" not in f.to_text()


def test_names_follow_the_content(image):
    gain = hl.Param(hl.UInt(8), "gain")
    f, blocks = hl.lambda_func(x, y, image[x, y] * gain), da.from_array(NOISE, chunks=20)
    one, two, also_one = (apply(f, {image: blocks, gain: k}) for k in (1, 2, 1))
    assert one.name == also_one.name != two.name
    assert_array_equal((two - one).compute(), NOISE)


def test_an_empty_result(image):
    f = hl.lambda_func(x, y, BOUNDARIES.repeat_edge(image)[x + 1, y])
    assert apply(f, {image: NOISE[:0]}, target="host").compute().shape == (0, 70)


def test_wrong_arguments(image):
    f = hl.lambda_func(x, y, image[x, y])
    for error, message, call in [
        (hl.RuntimeError, "given twice", lambda: apply(f, {image: NOISE, "image": NOISE})),
        (hl.RuntimeError, "chunks=0", lambda: apply(f, {image: NOISE}, chunks=0)),
        (
            hl.RuntimeError,
            "coordinate 0",
            lambda: apply(f, {image: hl.Buffer(NOISE).translated(0, 1)}),
        ),
        (TypeError, "is a dict", lambda: apply(f, NOISE)),
        (TypeError, "not ArrayFunction", lambda: apply(hl.jit(f), {})),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.parametrize("chunks", [(45, 70), (15, 35), (10, 10)])
def test_masked_elements_are_refused_wherever_a_chunk_gets_them(image, chunks):
    masked = np.ma.array(NOISE, mask=False)
    copy = hl.lambda_func(x, y, image[x, y])
    assert_array_equal(apply(copy, {image: da.from_array(masked, (15, 35))}, chunks=chunks), NOISE)
    masked[20, 40] = np.ma.masked
    for array in (masked, da.from_array(masked, (15, 35))):
        with pytest.raises(hl.RuntimeError, match="masked elements"):
            apply(copy, {image: array}, chunks=chunks).compute()


@pytest.mark.parametrize(
    ("inputs", "shape", "message"),
    [
        ({"image": NOISE}, None, r"needs \[0:45, 1:71\] of `image`, whose shape is \(45, 70\)"),
        (
            {"image": NOISE.astype(np.int8)},
            None,
            "is uint8 with 2 dimensions, but its array is int8",
        ),
        ({"imag": NOISE}, None, "`imag` is no input of the pipeline\n  its inputs are: image"),
        ({}, (4, 4), "`image`, declared at .*, is given no array"),
        ({}, None, "pass shape="),
        ({"image": NOISE}, (4,), "has 2 dimensions, but its array has 1"),
        ({"image": NOISE}, (4, 2**31), "does not fit int32"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(image, inputs, shape, message):
    with pytest.raises(hl.RuntimeError, match=message):
        apply(hl.lambda_func(x, y, image[x + 1, y]), inputs, shape=shape)


def test_pyramid_in_odd_chunks():
    pipeline = pyramid(hl, lanes=16)
    noise = np.random.default_rng(1).integers(0, 256, (301, 417), np.uint8)
    result = apply(pipeline.output, {pipeline.image: da.from_array(noise, chunks=(77, 101))})
    assert_array_equal(result.compute(), hl.jit(pipeline.output)(noise))


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::UserWarning")
def test_two_worker_processes_each_compile_once(tmp_path):
    outcome = run_on_cluster("stencil3d", (37, 50, 70), (16, 24, 32), "1GB", tmp_path)
    assert (
        outcome.is_equal and set(outcome.loads_by_worker) <= {0, 1} and any(outcome.loads_by_worker)
    )
