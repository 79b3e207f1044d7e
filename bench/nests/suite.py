"""The kernels, their sizes, and what their C files declare."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

Sizes: TypeAlias = Mapping[str, int]

_DTYPES = {"double": "float64", "float": "float32", "int": "int32", "base": "int8"}


@dataclass(frozen=True)
class Parameter:
    name: str
    dtype: str
    # The names of the sizes, outermost first. A scalar has none.
    extents: tuple[str, ...]


@dataclass(frozen=True)
class Kernel:
    name: str
    large: Sizes

    @property
    def source(self) -> Path:
        return Path(__file__).parent / "kernels" / f"{self.name}.c"

    @property
    def function(self) -> str:
        return "kernel_" + self.name.replace("-", "_")

    def parameters(self) -> list[Parameter]:
        declared = self.source.read_text().split(f"void {self.function}(")[1].split(")")[0]
        return [
            Parameter(name, _DTYPES[element], tuple(re.findall(r"\w+", extents)))
            for element, name, extents in re.findall(r"(\w+) (\w+)((?:\[\w+\])*)", declared)
        ]

    def scaled(self, factor: float) -> Sizes:
        return {name: max(2, round(size * factor)) for name, size in self.large.items()}

    def _ranked(self, least: int, gap: int, steps: int) -> Sizes:
        """Sizes that compare with each other as the large ones do."""
        ranks = sorted({size for name, size in self.large.items() if name != "steps"})
        return {
            name: steps if name == "steps" else least + gap * ranks.index(size)
            for name, size in self.large.items()
        }

    def small_sizes(self) -> Iterator[Sizes]:
        """Tiny ones, then odd ones that are above a vector, and above a tile."""
        yield from (self._ranked(least, 1, least) for least in (1, 2, 3, 4))
        yield self._ranked(17, 2, 5)
        yield self._ranked(67, 6, 37)
        is_cube = any(len(parameter.extents) > 2 for parameter in self.parameters())
        yield self._ranked(101 if is_cube else 419, 14, 11)


# PolyBench 4.2's LARGE sizes, with two exceptions. jacobi-2d is larger than the caches. gramschmidt
# has its sizes exchanged, since more columns than rows cannot be made orthogonal, and what the
# algorithm then gives is rounding noise that no two compilers agree on.
KERNELS = [
    Kernel("gemm", {"ni": 1000, "nj": 1100, "nk": 1200}),
    Kernel("gemver", {"n": 2000}),
    Kernel("gesummv", {"n": 1300}),
    Kernel("symm", {"m": 1000, "n": 1200}),
    Kernel("syr2k", {"m": 1000, "n": 1200}),
    Kernel("syrk", {"m": 1000, "n": 1200}),
    Kernel("trmm", {"m": 1000, "n": 1200}),
    Kernel("2mm", {"ni": 800, "nj": 900, "nk": 1100, "nl": 1200}),
    Kernel("3mm", {"ni": 800, "nj": 900, "nk": 1000, "nl": 1100, "nm": 1200}),
    Kernel("atax", {"m": 1900, "n": 2100}),
    Kernel("bicg", {"m": 1900, "n": 2100}),
    Kernel("doitgen", {"nq": 140, "nr": 150, "np": 160}),
    Kernel("mvt", {"n": 2000}),
    Kernel("cholesky", {"n": 2000}),
    Kernel("durbin", {"n": 2000}),
    Kernel("gramschmidt", {"m": 1200, "n": 1000}),
    Kernel("lu", {"n": 2000}),
    Kernel("ludcmp", {"n": 2000}),
    Kernel("trisolv", {"n": 2000}),
    Kernel("correlation", {"m": 1200, "n": 1400}),
    Kernel("covariance", {"m": 1200, "n": 1400}),
    Kernel("deriche", {"w": 4096, "h": 2160}),
    Kernel("floyd-warshall", {"n": 2800}),
    Kernel("nussinov", {"n": 2500}),
    Kernel("adi", {"steps": 500, "n": 1000}),
    Kernel("fdtd-2d", {"steps": 500, "nx": 1000, "ny": 1200}),
    Kernel("heat-3d", {"steps": 500, "n": 120}),
    Kernel("jacobi-1d", {"steps": 500, "n": 2000}),
    Kernel("jacobi-2d", {"steps": 100, "n": 2800}),
    Kernel("seidel-2d", {"steps": 500, "n": 2000}),
]


def chosen_kernels(words: list[str]) -> list[Kernel]:
    """A word is a kernel's name, or else a part of several. No words choose them all."""
    names = [kernel.name for kernel in KERNELS]
    chosen: set[str] = set()
    for word in words:
        matches = [word] if word in names else [name for name in names if word in name]
        if not matches:
            known = " ".join(names)
            raise ValueError(f"no kernel has `{word}` in its name\n  the kernels are: {known}")
        chosen.update(matches)
    return [kernel for kernel in KERNELS if not words or kernel.name in chosen]
