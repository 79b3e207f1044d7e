"""Automatic schedules: filling in, printing, pasting back and explaining."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilewright as hl

STENCILS = r"""
photo = hl.ImageParam(hl.UInt(8), 2, "photo")
x, y = hl.Var(), hl.Var()
stage = hl.Func()
stage[hl._] = hl.u16(hl.BoundaryConditions.repeat_edge(photo)[hl._])
for name in "lambda", "lambda", "3 \"by\" 3\\\n'é", "blur":
    last, stage = stage, hl.Func(name)
    stage[x, y] = last[x - 2, y] + last[x, y - 2] + last[x + 2, y] + last[x, y + 2] * 3
pipeline = blur = stage
"""
SUMS = """
a, b = hl.ImageParam(hl.Float(32), 2), hl.ImageParam(hl.Float(32), 2)
x, y = hl.vars("x y")
k, window = hl.RDom([(0, a.width())]), hl.RDom([(-2, 5)])
product, smooth = hl.Func(), hl.Func()
product[x, y] = hl.sum(a[k, y] * b[x, k])
smooth[x, y] = hl.maximum(product[x + window, y]) + hl.sum(product[x, y + window])
pipeline = hl.Pipeline(smooth.set_estimates([(0, 512), (0, 512)]))
"""
HISTOGRAM = """
grey = hl.ImageParam(hl.UInt(8), 2, "grey")
r = hl.RDom([(0, grey.width()), (0, grey.height())])
counts, total = hl.funcs("counts total")
counts[hl.Var()] = 0
counts[hl.i32(grey[r.x, r.y])] += 1
total[()] = hl.sum(hl.i32(grey[r.x, r.y]))
pipeline = hl.Pipeline([counts.set_estimates([(0, 256)]), total])
"""
SCANS = """
image = hl.ImageParam(hl.Float(32), 2, "image")
x, y = hl.Var("x"), hl.Var()
across, down = hl.RDom([(1, image.width() - 1)], "across"), hl.RDom([(1, image.height() - 1)])
table, area = hl.funcs("hl area")
table[x, y] = image[x, y]
table[across, y] += table[across - 1, y]
table[x, down] += table[x, down - 1]
area[x, y] = table[x + 8, y + 8] - table[x, y]
pipeline = area
"""
MIXED = """
image = hl.ImageParam(hl.Int(32), 2, "image")
rows, gain = hl.Param(hl.Int(32), "rows"), hl.Param(hl.Float(32), "gain")
key = hl.Param(hl.UInt(64), "key")
x, y, r = hl.Var("x"), hl.Var("y"), hl.RDom([(0, 8), (0, 6)])
a, b, c, e, h, out = hl.funcs("a b c e h out")
a[x, y] = image[x, y] + rows + hl.i32(gain) + hl.i32(key)
b[x, y] = image[x, y] * 2
c[x, y] = a[x, y] + b[x, y]
e[x, y] = 0
e[x, y] += c[x + r.x, y + r.y]
h[x] = x
out[x, y] = e[x, y] + e[x, y + 1] + h[x] + a[x, y]
pipeline = out
"""
EVERY_DIRECTIVE = r"""
xi, yi, t, u, v, outer, inner = *(hl.Var() for _ in range(5)), hl.RVar(), hl.RVar()
for f in a, b:
    f.compute_root().split(x, x, xi, 8, hl.TailStrategy.GuardWithIf).vectorize(xi).serial(y)
b.compute_with(a, y, [(y, hl.LoopAlignStrategy.AlignStart)]).prefetch(image, y, y, rows)
a.clone_in(out).compute_root().fuse(x, y, t).reorder_storage(y, x).stream_stores()
c.compute_root().store_in(hl.MemoryType.Heap).align_bounds(x, 4, 1).never_partition_all()
c.prefetch(b, y, 2).specialize(image.dim(0).stride() == 1).unroll(x, 2)
odd = ~(gain * 0.5 < -hl.sqrt(gain)) | ((key ^ hl.u64(2**63)) >> 2 != 0)
wide = (out.output_buffer().width() % 4 == 0) & (gain < float("inf"))
c.specialize(odd).specialize(wide).parallel(y, hl.max(rows, 1))
c.specialize_fail('no "branch"\n')
parts = e.compute_root().update().split(r.x, outer, inner, 4).rfactor([(outer, u), (r.y, v)])
parts.compute_at(hl.LoopLevel(e, y, 1)).hoist_storage_root()
parts.update().partition(x, hl.Partition.Always).allow_race_conditions().reorder(x)
e.update().atomic(True).parallel(r.y)
later = hl.LoopLevel()
h.compute_at(later).store_at(out, y).rename(x, v)
out.split(y, y, yi, 16)
copy = image.in_([a, b]).compute_root().vectorize(hl._0, 4)
a.pad(xi, float("-inf")).pad(xi, -(2**63)).pack(copy, x, [1, 0]).hoist(copy, a, y)
parts.update().pad(inner).pack(c, x).hoist_root(c)
later.set(hl.LoopLevel(h.in_().set_name("copy").compute_at(out, yi), hl.Var.outermost()))
"""


def run(*parts):
    names = {"hl": hl}
    for part in parts:
        exec(part, names)
    return names["pipeline"]


@pytest.mark.parametrize(
    "algorithm, schedule",
    [
        (STENCILS, ""),
        (SUMS, "product.compute_root().autoschedule()"),
        (HISTOGRAM, ""),
        (SCANS, ""),
        (MIXED, EVERY_DIRECTIVE),
    ],
    ids=["stencils", "sums", "histogram", "scans", "directives"],
)
def test_a_printed_schedule_pastes_back(algorithm, schedule, monkeypatch, tmp_path):
    def loops(pipeline):
        pipeline.compile_to_lowered_stmt(tmp_path / "loops", [])
        return (tmp_path / "loops").read_text()

    # A library plans for at least this many.
    monkeypatch.setenv("TILEWRIGHT_NUM_THREADS", "8")
    original = run(algorithm, schedule)
    pasted = run(algorithm, original.schedule_text(language="python"))
    assert "\nschedule\n" in pasted.to_text()
    assert loops(pasted) == loops(original)


def blur_of(image):
    x, y, c = hl.vars("x y c")
    edge = hl.BoundaryConditions.repeat_edge(image)
    across, blur = hl.funcs("across blur")
    across[c, x, y] = edge[c, x - 1, y] + edge[c, x + 1, y]
    blur[c, x, y] = across[c, x, y - 1] + across[c, x, y + 1]
    return across, blur


def test_autoschedule_keeps_directives():
    photo = np.random.default_rng(1).integers(0, 256, (70, 200, 3), np.uint8)
    across, blur = blur_of(hl.Buffer(photo))
    across.compute_root()
    assert blur.schedule_text() == "  across.compute_root()\n"
    pipeline = hl.Pipeline(blur).autoschedule("server-64-avx2")
    assert 'autoschedule("server-64-avx2")' in pipeline.to_text()
    assert "across.compute_root()" in pipeline.schedule_text()
    assert "vectorize" in pipeline.schedule_text()

    edge = np.pad(photo, [(1, 1), (1, 1), (0, 0)], "edge")
    sums = edge[:, :-2] + edge[:, 2:]
    assert_array_equal(pipeline.realize([3, 200, 70]), sums[:-2] + sums[2:])


def test_explain_reports_on_each_group():
    across, blur = blur_of(hl.ImageParam(hl.UInt(8), 3, "photo"))
    across.compute_root().autoschedule()
    assert "across.compute_root()" in blur.explain([3, 100, 50])
    report = json.loads(blur.explain_json([3, 100, 50], machine="server-64-avx2"))
    assert len(report["groups"]) == 2
    assert "server-64-avx2" in str(report["machine"])


def test_mistakes_are_refused_with_the_choices(tmp_path):
    _, blur = blur_of(hl.ImageParam(hl.UInt(8), 3))
    for mistake, message in [
        (lambda: blur.schedule_text(language="rust"), "the languages are: tw, cpp, python"),
        (lambda: blur.get_func("acros"), "did you mean `across`"),
        (lambda: blur.autoschedule("abacus"), "the machines are host"),
        (lambda: blur.autoschedule(tmp_path / "none.toml"), "No such file"),
        (lambda: blur.explain([10, 10]), "3 dimensions"),
    ]:
        with pytest.raises(hl.HalideError, match=message):
            mistake()
