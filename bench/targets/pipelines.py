"""Four image pipelines, each with one schedule, for Tilewright's package or for Halide's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Definition:
    image: Any
    output: Any
    # The stages at the root that a schedule for `host-hvx` would send to the DSP.
    levels: tuple[Any, ...] = ()


def blur(hl: Any, lanes: int) -> Definition:
    """A 3x3 box filter in u16, through a line buffer."""
    x, y, strip = hl.Var("x"), hl.Var("y"), hl.Var("strip")
    image = hl.ImageParam(hl.UInt(16), 2, "image")
    across, out = hl.Func("across"), hl.Func("blur")
    across[x, y] = (image[x, y] + image[x + 1, y] + image[x + 2, y]) / 3
    out[x, y] = (across[x, y] + across[x, y + 1] + across[x, y + 2]) / 3
    out.split(y, strip, y, 32).parallel(strip).vectorize(x, lanes)
    across.store_at(out, strip).compute_at(out, y).vectorize(x, lanes)
    return Definition(image, out)


def sobel(hl: Any, lanes: int) -> Definition:
    x, y = hl.Var("x"), hl.Var("y")
    image = hl.ImageParam(hl.UInt(8), 2, "image")
    wide, across, down, out = (hl.Func(name) for name in ("wide", "across", "down", "sobel"))
    wide[x, y] = hl.cast(hl.UInt(16), image[x + 1, y + 1])
    across[x, y] = wide[x - 1, y] + 2 * wide[x, y] + wide[x + 1, y]
    down[x, y] = wide[x, y - 1] + 2 * wide[x, y] + wide[x, y + 1]
    size = hl.absd(across[x, y - 1], across[x, y + 1]) + hl.absd(down[x - 1, y], down[x + 1, y])
    out[x, y] = hl.cast(hl.UInt(8), hl.min(size, 255))
    out.vectorize(x, lanes).parallel(y, 32)
    return Definition(image, out)


def convolution(hl: Any, lanes: int) -> Definition:
    """A 3x3 filter whose i8 weights come at run time, from the image's own corner."""
    x, y = hl.Var("x"), hl.Var("y")
    image = hl.ImageParam(hl.UInt(8), 2, "image")
    weights, out = hl.Func("weights"), hl.Func("convolution")
    weights[x, y] = hl.cast(hl.Int(8), image[x, y]) >> 4
    terms = [
        hl.cast(hl.Int(16), image[x + i, y + j]) * hl.cast(hl.Int(16), weights[i, j])
        for j in range(3)
        for i in range(3)
    ]
    out[x, y] = hl.saturating_cast(hl.UInt(8), sum(terms[1:], terms[0]) >> 4)
    weights.compute_root()
    out.vectorize(x, lanes).parallel(y, 32)
    return Definition(image, out)


def pyramid(hl: Any, lanes: int, depth: int = 4) -> Definition:
    """Brightens the coarsest level of a Laplacian pyramid."""
    x, y = hl.Var("x"), hl.Var("y")
    image = hl.ImageParam(hl.UInt(8), 2, "image")

    def stage(name: str, value: Any) -> Any:
        f = hl.Func(name)
        f[x, y] = hl.saturating_cast(hl.UInt(8), value)
        return f

    def wide(f: Any, u: Any, v: Any) -> Any:
        return hl.cast(hl.Int(16), f[u, v])

    def down(f: Any) -> Any:
        def across(v: Any) -> Any:
            return wide(f, 2 * x - 1, v) + 2 * wide(f, 2 * x, v) + wide(f, 2 * x + 1, v)

        return (across(2 * y - 1) + 2 * across(2 * y) + across(2 * y + 1) + 8) >> 4

    def up(f: Any) -> Any:
        def farther(v: Any) -> Any:
            return (v >> 1) - 1 + 2 * (v & 1)

        def across(v: Any) -> Any:
            return wide(f, farther(x), v) + 3 * wide(f, x >> 1, v)

        total = across(farther(y)) + 3 * across(y >> 1) + 8
        return hl.cast(hl.Int(16), hl.saturating_cast(hl.UInt(8), total >> 4))

    def in_vectors(f: Any) -> Any:
        return f.vectorize(x, lanes, hl.TailStrategy.RoundUp).align_storage(x, lanes)

    levels = [hl.BoundaryConditions.repeat_edge(image)]
    for level in range(1, depth + 1):
        levels.append(in_vectors(stage(f"reduced{level}", down(levels[-1])).compute_root()))
        levels[-1].parallel(y, 16)
    rebuilt = [stage("brightened", wide(levels[depth], x, y) + 25)]
    for level in reversed(range(depth)):
        detail = stage(f"detail{level}", wide(levels[level], x, y) - up(levels[level + 1]) + 128)
        rebuilt.append(stage(f"rebuilt{level}", up(rebuilt[-1]) + wide(detail, x, y) - 128))
    out = rebuilt[-1].vectorize(x, lanes).parallel(y)
    for f in rebuilt[1:-1]:
        in_vectors(f.compute_at(out, y))
    return Definition(image, out, tuple(levels[1:]))


@dataclass(frozen=True)
class Benchmark:
    define: Callable[[Any, int], Definition]
    element_bytes: int
    # By how much the input is wider and taller than the output.
    margin: int


BENCHMARKS = {
    "blur": Benchmark(blur, 2, 2),
    "pyramid": Benchmark(pyramid, 1, 0),
    "sobel": Benchmark(sobel, 1, 2),
    "convolution": Benchmark(convolution, 1, 2),
}
