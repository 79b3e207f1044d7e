"""The language as Halide's Python programs spell it, checked against NumPy."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tilewright as hl

x, y, c, xo, yo, xi, yi, t = hl.vars("x y c xo yo xi yi t")
PICTURE = np.random.default_rng(1).integers(0, 256, (13, 21), dtype=np.uint8)
Y, X = np.mgrid[:13, :21]


def row(value, size=6):
    f = hl.Func()
    f[x] = value
    return np.asarray(f.realize([size])).tolist()


def picture_of(f):
    return np.asarray(f.realize([21, 13]))


@pytest.mark.parametrize(
    "formula",
    [
        lambda v: (v + 2) * 3 - v,
        lambda v: 7 - 2 * v + (1 + v),
        lambda v: (v - 3) // 2 + (v - 3) % 4,
        lambda v: 100 // (v + 1) + 100 % (v + 1),
        lambda v: (v << 2) + (v >> 1) + (1 << v) + (64 >> v),
        lambda v: (v & 3) + (v | 8) + (v ^ 5) + (3 & v) + (8 | v) + (5 ^ v) + ~v,
        lambda v: -(v**2),
        lambda v: (v - 3) // 2.0,
        lambda v: (v < 2) | (v >= 5) & (v != 4),
        lambda v: ~((2 < v) ^ (v <= 4)) | (v == 3),
    ],
)
def test_operators_mean_what_they_do_in_python(formula):
    assert row(formula(x)) == formula(np.arange(6)).tolist()


def test_true_division_of_integers_stays_integer():
    assert row((x - 3) / 2) == [-2, -1, -1, 0, 0, 1]


@pytest.mark.parametrize(
    "value, type",
    [
        (lambda: hl.u8(x) + 1, hl.UInt(8)),
        (lambda: 2 * hl.i16(x), hl.Int(16)),
        (lambda: hl.u8(x) + True, hl.UInt(8)),
        (lambda: hl.u8(x) + np.int64(1), hl.UInt(8)),
        (lambda: np.float32(2) * hl.u8(x), hl.Float(32)),
        (lambda: hl.u8(x) * 0.5, hl.Float(32)),
        (lambda: hl.f64(x) * 0.5, hl.Float(64)),
        (lambda: hl.cast(hl.Float(16), x) * 0.5, hl.Float(32)),
        (lambda: x + 2**40, hl.Int(64)),
        (lambda: hl.u32(x) * 0x9E3779B9, hl.Int(64)),
        (lambda: 2 << hl.u8(x), hl.Int(32)),
        (lambda: hl.min(hl.u8(x), 3), hl.Int(32)),
        (lambda: hl.absd(hl.u8(x), 3), hl.UInt(32)),
        (lambda: hl.clamp(hl.u8(x), 0, 200), hl.UInt(8)),
        (lambda: hl.select(x > 0, hl.u8(x), 3), hl.UInt(8)),
        (lambda: hl.lerp(hl.u8(x), 0, 0.5), hl.UInt(8)),
        (lambda: hl.Expr(True), hl.Bool()),
    ],
)
def test_python_numbers_adapt(value, type):
    assert value().type() == type


def test_casts_take_python_numbers_exactly():
    assert hl.evaluate(hl.f64(0.1)) == 0.1
    assert hl.evaluate(hl.u64(2**63 + 5)) == 2**63 + 5
    assert hl.evaluate(hl.u8(300)) == 44
    assert hl.evaluate(hl.u8_sat(300)) == 255
    assert hl.evaluate((1, 2.5)) == (1, 2.5)


def test_a_float_that_loses_bits_beside_an_f64_warns():
    with pytest.warns(RuntimeWarning, match="f64"):
        assert hl.evaluate(hl.f64(1) * 0.1) == float(np.float32(0.1))


def test_an_expression_has_no_truth_value():
    with pytest.raises(ValueError, match="&"):
        bool(x > 0)


@pytest.mark.parametrize(
    "name", "sqrt exp log sin cos tan sinh cosh tanh floor ceil round trunc abs".split()
)
def test_maths(name):
    expected = getattr(np, name)(np.arange(6) * 0.75 + 0.25)
    assert_allclose(row(getattr(hl, name)(x * 0.75 + 0.25)), expected, rtol=1e-5)


def test_choices():
    assert row(hl.select(x < 2, 10, x < 4, 20, x)) == [10, 10, 20, 20, 4, 5]
    assert row(hl.mux(x, [5, 6, 7]), 3) == [5, 6, 7]
    assert row(hl.max(x, 2, 5 - x)) == [5, 4, 3, 3, 4, 5]
    low, high = hl.select(x < 3, (x, 3), (3, x))
    assert row(low * 10 + high) == [3, 13, 23, 33, 34, 35]


def test_fixed_point_and_bits():
    byte = hl.u8(x * 50)
    assert row(hl.saturating_add(byte, byte)) == [0, 100, 200, 255, 255, 255]
    assert row(hl.widening_mul(byte, byte))[-1] == 62500
    assert row(hl.popcount(x)) == [0, 1, 1, 2, 1, 2]
    assert row(hl.reinterpret(hl.UInt(32), hl.f32(x)), 2) == [0, 0x3F800000]


def test_print_and_require(capfd):
    assert row(hl.print_when(x == 1, x * 2, "at", x), 3) == [0, 2, 4]
    captured = capfd.readouterr()
    assert captured.out + captured.err == "2 at 1\n"
    with pytest.raises(hl.HalideError, match="too far 3"):
        row(hl.require(x < 3, x, "too far", x))


def test_random_numbers_differ_by_call():
    first, second = row(hl.random_float(), 50), row(hl.random_float(), 50)
    assert first != second and all(0 <= value < 1 for value in first)


def test_histogram_and_scan():
    picture = hl.Buffer(PICTURE)
    r, k = hl.RDom(picture), hl.RDom([(1, 255)], "k")
    counts = hl.Func("counts")
    counts[x] = 0
    counts[hl.i32(picture[r.x, r.y])] += 1
    counts[k] = counts[k - 1] + counts[k]
    expected = np.bincount(PICTURE.ravel(), minlength=256).cumsum()
    assert_array_equal(counts.realize([256]), expected)


def test_adding_to_a_read_defines_nothing():
    f = hl.Func()
    f[x] = x
    read = f[x]
    read += 10
    assert row(read, 2) == [10, 11] and not f.has_update_definition()


def test_an_update_supplies_the_starting_value():
    r = hl.RDom([(1, 4)])
    total, product = hl.Func(), hl.Func()
    total[()] += r
    product[x] *= r + x
    assert total.realize()[()] == 10
    assert row(product[x], 2) == [24, 120]


def test_inline_reductions_and_where():
    picture = hl.Buffer(PICTURE)
    r = hl.RDom([(0, 13)])
    assert row(hl.sum(hl.i32(picture[x, r])), 21) == PICTURE.sum(0).tolist()
    assert row(hl.maximum(r, picture[x, r.x], "top"), 21) == PICTURE.max(0).tolist()
    assert row(hl.argmin(picture[x, r])[0], 21) == PICTURE.argmin(0).tolist()
    corner = hl.RDom([(0, 4), (0, 4)])
    corner.where(corner.x < corner.y)
    assert hl.evaluate(hl.sum(corner.x + corner[1])) == 18


def test_tuples_and_several_outputs():
    pair, doubled = hl.funcs("pair doubled")
    pair[x] = (x, x * 0.5)
    whole, half = pair[x]
    pair[x] = (whole + 1, half)
    doubled[x] = pair[x][0] * 2
    results = hl.Pipeline([pair, doubled]).realize([2])
    assert [np.asarray(result).tolist() for result in results] == [[1, 2], [0, 0.5], [2, 4]]
    assert pair.types() == [hl.Int(32), hl.Float(32)] and len(pair[x]) == 2


def test_implicit_variables_and_lambdas():
    doubled = hl.Func()
    doubled[hl._] = hl.lambda_func(x, y, x + 10 * y)[hl._] * 2
    assert doubled.dimensions() == 2
    assert_array_equal(picture_of(doubled), 2 * X + 20 * Y)


@pytest.mark.parametrize(
    "name, mode",
    [
        ("repeat_edge", "edge"),
        ("repeat_image", "wrap"),
        ("mirror_image", "symmetric"),
        ("mirror_interior", "reflect"),
        ("constant_exterior", "constant"),
    ],
)
def test_boundary_conditions(name, mode):
    condition = getattr(hl.BoundaryConditions, name)
    exterior = [0] if mode == "constant" else []
    picture = hl.Buffer(PICTURE)
    bounds = [(0, 21), hl.Range(0, 13)]
    for padded in condition(picture, *exterior), condition(hl.Func(picture), *exterior, bounds):
        result = hl.Buffer(hl.UInt(8), [27, 19])
        result.set_min([-3, -3])
        padded.realize(result)
        assert_array_equal(result, np.pad(PICTURE, 3, mode))


def test_parameters_change_between_runs():
    picture, gain = hl.ImageParam(hl.UInt(8), 2, "picture"), hl.Param(hl.Float(32), "gain", 0.5)
    f = hl.Func()
    f[x, y] = picture[picture.width() - 1 - x, y] * gain
    picture.set(hl.Buffer(PICTURE))
    assert_array_equal(picture_of(f), PICTURE[:, ::-1] * 0.5)
    gain.set(2)
    assert_array_equal(picture_of(f), PICTURE[:, ::-1] * 2.0)
    assert [argument.name for argument in f.infer_arguments()] == ["picture", "gain"]


def test_bounds_query_and_constraints():
    line = hl.ImageParam(hl.Int(32), 1)
    f = hl.Func()
    f[x] = line[2 * x - 1]
    f.infer_input_bounds([5])
    assert (line.get().dim(0).min(), line.get().dim(0).max()) == (-1, 7)
    f.output_buffer().dim(0).set_bounds(0, 4)
    with pytest.raises(hl.HalideError, match="constrained to 4, but is 5"):
        hl.Pipeline(f).realize([5])


GUARD = hl.TailStrategy.GuardWithIf
SCHEDULES = [
    lambda f, g, r: g.tile(x, y, xo, yo, xi, yi, 8, 4).fuse(xo, yo, t).parallel(t).unroll(yi),
    lambda f, g, r: g.tile(x, y, xi, yi, 8, 4, GUARD).vectorize(xi).serial(x).reorder(xi, yi, y, x),
    lambda f, g, r: g.tile([x, y], [xi, yi], [8, 4], tail=GUARD).reorder([yi, xi]),
    lambda f, g, r: g.parallel(y, 4).vectorize(x, 4, GUARD).never_partition([x]).rename(x, t),
    lambda f, g, r: f.store_root().compute_at(g, y).fold_storage(y, 2).align_storage(x, 8),
    lambda f, g, r: f.compute_at(hl.LoopLevel(g, y)).store_in(hl.MemoryType.Stack),
    lambda f, g, r: f.compute_at(g, x).hoist_storage_root().bound_extent(x, 1),
    lambda f, g, r: f.compute_root().reorder_storage(y, x).align_bounds(x, 4),
    lambda f, g, r: f.compute_root().update().reorder(x, r.x).vectorize(x, 4).parallel(y),
    lambda f, g, r: f.compute_root().update(0).atomic().parallel(r),
    lambda f, g, r: f.compute_root().update().rfactor(r.x, t).compute_root().update().parallel(t),
    lambda f, g, r: f.in_(g).compute_at(g, y),
    lambda f, g, r: f.clone_in([g]).compute_root(),
    lambda f, g, r: g.specialize(g.output_buffer().width() > 8).vectorize(x, 8),
    lambda f, g, r: (f.compute_root(), g.prefetch(f, y, y, 2).bound(x, 0, 21)),
    lambda f, g, r: g.tile(x, y, xi, yi, 8, 4, GUARD).pad(xi, yi).pad([xi], -1.5).pack(f, x, [1]),
    lambda f, g, r: g.split(x, x, xi, 8).pad(xi, value=2**63).pack(f, x).hoist(f, g, y),
    lambda f, g, r: (f.compute_root(), g.split(x, x, xi, 8).pack(f, x).hoist_root(f)),
]


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_schedule_keeps_the_answer(schedule):
    f, g = hl.funcs("f g")
    r = hl.RDom([(0, 4)])
    f[x, y] = x * y
    f[x, y] += r
    g[x, y] = f[x, y] + f[x, y + 1]
    schedule(f, g, r)
    assert_array_equal(picture_of(g), X * (2 * Y + 1) + 12)


def test_compute_with():
    f, g, h = hl.funcs("f g h")
    f[x, y], g[x, y] = x + y, x * y
    h[x, y] = f[x, y] + g[x, y]
    f.compute_root()
    g.compute_root().compute_with(f, y, hl.LoopAlignStrategy.AlignStart)
    assert_array_equal(picture_of(h), X + Y + X * Y)


def test_types_and_targets():
    assert (str(hl.UInt(8)), str(hl.Bool()), str(hl.BFloat(16))) == ("uint8", "bool", "bfloat16")
    assert hl.Int(8).with_code(hl.TypeCode.UInt).with_bits(16) == hl.UInt(16)
    assert hl.evaluate(hl.Int(16).max()) == 32767
    target = hl.Target("x86-64-linux-sse41-avx-avx2")
    assert (target.os, target.arch, target.bits) == (hl.TargetOS.Linux, hl.TargetArch.X86, 64)
    assert target.natural_vector_size(hl.Float(32)) == 8 and not target.has_gpu_feature()
    strict = target.with_feature(hl.TargetFeature.StrictFloat)
    assert strict != target and hl.Target(str(strict)) == strict
    assert copy.deepcopy([strict, hl.Int(8)]) == [strict, hl.Int(8)]
    assert not hl.host_supports_target_device(target.with_feature(hl.TargetFeature.CUDA))
    assert not hl.Target.validate_target_string("x86-64-toaster")


def test_a_bool_reduces_as_an_integer_of_one_bit():
    r = hl.RDom([(0, 3)])
    assert row(hl.sum(r < x), 5) == [False, True, False, True, True]
    assert row(hl.product(r < x), 5) == [False, False, False, True, True]


def test_a_wrapper_can_be_the_output():
    f = hl.Func("f")
    f[x, y] = x * y
    result = f.in_()
    f[x, y] += 1
    assert_array_equal(picture_of(result), X * Y + 1)
    result.tile(x, y, xi, yi, 4, 2).vectorize(xi).unroll(yi)
    f.compute_at(result, x).vectorize(x).update().vectorize(x)
    assert_array_equal(picture_of(result), X * Y + 1)
    result.compute_at(result.in_(), y)
    assert_array_equal(picture_of(result.in_()), X * Y + 1)
    assert_array_equal(picture_of(result), X * Y + 1)


def test_an_automatic_schedule_needs_no_more_than_a_triangle():
    r = hl.RDom([(0, 100), (0, 40)])
    r.where(r.x <= r.y)
    total = hl.Func("total")
    total[()] = hl.sum(hl.Buffer(np.ones((40, 40), np.int32))[r.x, r.y])
    assert total.realize()[()] == 40 * 41 // 2


def test_a_bitonic_sort_reads_only_its_input():
    values = PICTURE[0, :16]
    last = hl.lambda_func(x, hl.Buffer(values)[x])
    for run in (1, 2, 4, 8):
        for half in (run >> shift for shift in range(run.bit_length())):
            start = x / (2 * half) * (2 * half)
            offset = 2 * half - 1 - (x - start) if half == run else (x - start + half) % (2 * half)
            pair = last[x], last[hl.clamp(start + offset, start, start + 2 * half - 1)]
            last = hl.lambda_func(x, hl.select(x < start + half, hl.min(*pair), hl.max(*pair)))
            last.compute_root()
    assert_array_equal(last.realize([16]), np.sort(values))
