"""Pipelines over Dask arrays, which may be larger than any one machine's memory."""

from __future__ import annotations

import itertools
import math
import operator
import pickle
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import dask.array as da
import dask.config
import numpy as np
from dask.array.core import normalize_chunks
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.utils import parse_bytes
from numpy.typing import NDArray

from ._buffer import Buffer, unmasked
from ._core import ArgumentKind, HalideError, Target
from ._errors import run_error
from ._expr import BFloat, listed
from ._func import Func
from ._inputs import Argument, ImageParam, Param
from ._pipeline import Callable, Pipeline, jit_target
from ._serial import buffers_of, from_text

__all__ = ["apply"]

# Everything here is in NumPy's order of axes.
Shape = tuple[int, ...]
Box = tuple[range, ...]
Slices = tuple[slice, ...]
Chunks = tuple[Shape, ...]

# A chunk may need this many of an input's own blocks before it is made smaller.
_MOST_BLOCKS_PER_CHUNK = 4


def _extents(box: Box) -> Shape:
    return tuple(map(len, box))


def _within(part: Box, whole: Box) -> Slices:
    return tuple(
        slice(p.start - w.start, p.stop - w.start) for p, w in zip(part, whole, strict=True)
    )


def _holds(whole: Box, part: Box) -> bool:
    sides = zip(whole, part, strict=True)
    return not all(part) or all(w.start <= p.start and p.stop <= w.stop for w, p in sides)


def _spell(box: Box) -> str:
    return f"[{', '.join(f'{side.start}:{side.stop}' for side in box)}]"


class _Pieces:
    """The pipeline that computes one chunk, and what that needs."""

    def __init__(
        self,
        whole: Pipeline,
        arrays: Mapping[str, da.Array],
        values: Mapping[str, Any],
        shape: Shape,
        target: Target | None,
    ) -> None:
        sizes = {name: array.shape[::-1] for name, array in arrays.items()}
        source = whole._handle.in_pieces(sizes, shape[::-1]).serialize()
        self.params = {
            name: Param(Argument(each).type, name, values.get(name))
            for name, each in source.inputs.items()
            if each.kind == ArgumentKind.InputScalar
        }
        self.pipeline = from_text(source.text, self.params, buffers_of(source))
        self.arrays, self.shape, self.target = arrays, shape, target
        for output in self.pipeline.outputs():
            if BFloat(16) in output.types():
                raise run_error(f"`{output.name()}` is bfloat16, which NumPy lacks\n  cast it")
        self.outputs = [
            (output.name(), np.dtype(str(type)))
            for output in self.pipeline.outputs()
            for type in output.types()
        ]

    def regions(self, chunk: Box) -> dict[str, Box]:
        wanted = [(side.start, len(side)) for side in reversed(chunk)]
        found = self.pipeline._handle.infer_regions(wanted, jit_target(self.target))
        return {
            name: tuple(range(start, start + extent) for start, extent in reversed(sides))
            for name, sides in found.items()
        }

    def middle(self, sides: Sequence[int]) -> Box:
        starts = [n // 2 // max(side, 1) * side for n, side in zip(self.shape, sides, strict=True)]
        ends = map(min, map(operator.add, starts, sides), self.shape)
        return tuple(map(range, starts, ends))

    def bytes_needed(self, sides: Sequence[int]) -> float:
        try:
            regions = self.regions(self.middle(sides))
        except HalideError:  # More than a buffer can hold.
            return math.inf
        return sum(
            math.prod(_extents(regions[name])) * int(array.dtype.itemsize)
            for name, array in self.arrays.items()
        )

    def pickled(self, sides: Sequence[int]) -> bytes:
        """With estimates, one schedule serves every chunk, however small the last one is."""
        regions = self.regions(self.middle(sides))
        images = {name: self.pipeline.get_input(name) for name in self.arrays}
        outputs = {output.name(): output for output in self.pipeline.outputs()}
        for name, array in (images | outputs).items():
            array.set_estimates([(side.start, len(side)) for side in reversed(regions[name])])
        params = list(self.params.values())
        compiled = self.pipeline.compile_to_callable([*images.values(), *params], self.target)
        return pickle.dumps((compiled, [param.get() for param in params]))


def _default_chunks(pieces: _Pieces) -> Chunks:
    """Like an input's, at the output's rate, and smaller if they would need too much."""
    shape, arrays = pieces.shape, pieces.arrays.values()
    model = next((array for array in arrays if array.ndim == len(shape)), None)
    if model is None:
        chunks = list(normalize_chunks("auto", shape, dtype=pieces.outputs[0][1]))
    else:
        chunks = [
            own if n == size else max(round(max(own) * n / max(size, 1)), 1)
            for n, size, own in zip(shape, model.shape, model.chunks, strict=True)
        ]
    sides = [max(each) for each in normalize_chunks(tuple(chunks), shape)]

    # An axis along which the output is bounded or scanned is computed whole in any case.
    point = pieces.middle([min(n, 1) for n in shape])
    grown = [pieces.regions(point)[name] for name, _ in pieces.outputs]
    free = [d for d in range(len(shape)) if all(len(box[d]) <= 1 for box in grown)]
    for d in set(range(len(shape))).difference(free):
        chunks[d] = sides[d] = shape[d]

    blocks = sum(math.prod(array.chunksize) * array.dtype.itemsize for array in arrays)
    limit = max(parse_bytes(dask.config.get("array.chunk-size")), _MOST_BLOCKS_PER_CHUNK * blocks)
    while (needed := pieces.bytes_needed(sides)) > limit:
        halved = {d: [*sides[:d], -(-sides[d] // 2), *sides[d + 1 :]] for d in free if sides[d] > 1}
        trials = [(pieces.bytes_needed(trial), -sides[d], d) for d, trial in halved.items()]
        if not trials or min(trials)[0] > 0.75 * needed:
            break
        d = min(trials)[2]
        chunks[d] = sides[d] = halved[d][d]
    return tuple(normalize_chunks(tuple(chunks), shape))


class _Grid:
    """The blocks of a chunked array."""

    def __init__(self, chunks: Chunks) -> None:
        self._edges = [[0, *itertools.accumulate(sizes)] for sizes in chunks]

    def _block(self, index: Shape) -> Box:
        return tuple(range(e[i], e[i + 1]) for e, i in zip(self._edges, index, strict=True))

    def __iter__(self) -> Iterator[tuple[Shape, Box]]:
        for index in itertools.product(*(range(len(edges) - 1) for edges in self._edges)):
            yield index, self._block(index)

    def overlaps(self, box: Box) -> Iterator[tuple[Shape, Box, Box]]:
        """Each block that has a part of `box`: its index, its own box, and that part."""
        spans = [
            range(bisect_right(edges, side.start) - 1, bisect_left(edges, side.stop) if side else 0)
            for edges, side in zip(self._edges, box, strict=True)
        ]
        for index in itertools.product(*spans):
            block = self._block(index)
            sides = zip(block, box, strict=True)
            yield (
                index,
                block,
                tuple(range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in sides),
            )


_loading = threading.Lock()


@lru_cache(maxsize=32)
def _load(pickled: bytes) -> tuple[Callable, list[Any]]:
    """Kept, so that a worker compiles once for all its chunks."""
    return pickle.loads(pickled)  # type: ignore[no-any-return]


def _cut(slices: Slices, block: NDArray[Any]) -> NDArray[Any]:
    """A copy, so that a halo does not keep its whole block in memory."""
    return np.array(unmasked(block[slices]))


def _placed(array: NDArray[Any], box: Box) -> Buffer:
    return Buffer(array).translated([side.start for side in reversed(box)])


def _compute_chunk(
    chunk: Box,
    inputs: list[tuple[Box, np.dtype[Any], list[Slices]]],
    outputs: list[tuple[Box, np.dtype[Any]]],
    pickled: bytes,
    *parts: list[NDArray[Any]],
) -> Any:
    with _loading:
        compiled, values = _load(pickled)
    buffers = []
    for (box, dtype, places), own in zip(inputs, parts, strict=True):
        if len(own) == 1:
            array = np.require(own[0], dtype, "C")
        else:
            array = np.empty(_extents(box), dtype)
            for place, part in zip(places, own, strict=True):
                array[place] = unmasked(part)
        buffers.append(_placed(array, box))
    results = [(np.zeros(_extents(box), dtype), box) for box, dtype in outputs]
    compiled(*buffers, *values, *itertools.starmap(_placed, results))
    kept = [array if box == chunk else _cut(_within(chunk, box), array) for array, box in results]
    return kept[0] if len(kept) == 1 else kept


def _add_tasks(graph: dict[Any, Any], name: str, pieces: _Pieces, chunks: Chunks) -> None:
    grids = {key: _Grid(array.chunks) for key, array in pieces.arrays.items()}
    for index, chunk in _Grid(chunks):
        if not all(chunk):
            nothing = [np.empty(_extents(chunk), dtype) for _, dtype in pieces.outputs]
            graph[(name, *index)] = nothing[0] if len(nothing) == 1 else nothing
            continue
        regions = pieces.regions(chunk)
        for output, _ in pieces.outputs:
            if not _holds(regions[output], chunk):
                raise run_error(
                    f"`{output}` is bounded to {_spell(regions[output])}, "
                    f"which does not hold all of the shape {pieces.shape}"
                )
        inputs, parts = [], []
        for key, array in pieces.arrays.items():
            box = regions[key]
            if not _holds(tuple(map(range, array.shape)), box):
                raise run_error(
                    f"the chunk {_spell(chunk)} needs {_spell(box)} of `{key}`, whose shape is "
                    f"{array.shape}\n  ask for a smaller shape, or give `{key}` a boundary "
                    "condition such as repeat_edge"
                )
            places, keys = [], []
            for position, block, part in grids[key].overlaps(box):
                source: tuple[Any, ...] = (array.name, *position)
                if part != block:
                    cut = (partial(_cut, _within(part, block)), source)
                    source = (f"cut-{name}", len(graph))
                    graph[source] = cut
                places.append(_within(part, box))
                keys.append(source)
            inputs.append((box, array.dtype.newbyteorder("="), places))
            parts.append(keys)
        outputs = [(regions[output], dtype) for output, dtype in pieces.outputs]
        task = partial(_compute_chunk, chunk, inputs, outputs)
        graph[(name, *index)] = (task, f"pipeline-{name}", *parts)


def _checked_array(name: str, argument: Argument, value: Any) -> da.Array:
    if isinstance(value, Buffer) and any(value.dim(d).min() for d in range(value.dimensions())):
        raise run_error(
            f"the Buffer for `{name}` does not start at coordinate 0, as a Dask array does\n"
            "  set() it on the ImageParam instead"
        )
    array = da.asanyarray(np.asarray(value) if isinstance(value, Buffer) else value)
    if array.dtype.name != str(argument.type) or array.ndim != argument.dimensions:
        raise run_error(
            f"`{name}` is {argument.type} with {argument.dimensions} dimensions, but its array is "
            f"{array.dtype} with {array.ndim}\n  nothing is converted for you: see astype()"
        )
    if any(map(math.isnan, array.shape)):
        raise run_error(f"the shape of `{name}` is unknown\n  call compute_chunk_sizes() on it")
    _checked_shape(array.shape)
    return array


def _checked_shape(shape: int | Sequence[int]) -> Shape:
    extents = tuple(map(operator.index, listed(shape)))
    if not all(0 <= extent < 2**31 for extent in extents):
        raise run_error(f"an extent of {extents} is negative or does not fit int32")
    return extents


def _by_name(
    pipeline: Pipeline, inputs: Mapping[Any, Any]
) -> tuple[dict[str, da.Array], dict[str, Any]]:
    """The arrays and the scalars, by their names in the pipeline's text."""
    known = pipeline._handle.serialize().inputs
    arrays, values = {}, {}
    for key, value in inputs.items():
        if isinstance(key, ImageParam | Param):
            name = next((n for n, each in known.items() if each.same_as(Argument(key))), None)
        else:
            name = key if key in known else None
        if name is None:
            label = key.name() if isinstance(key, ImageParam | Param) else key
            raise run_error(
                f"`{label}` is no input of the pipeline\n  its inputs are: {', '.join(known)}"
            )
        if name in arrays or name in values:
            raise run_error(f"`{name}` is given twice")
        if known[name].kind == ArgumentKind.InputScalar:
            values[name] = value
        else:
            arrays[name] = _checked_array(name, Argument(known[name]), value)
    return arrays, values


def apply(
    func: Func | Sequence[Func] | Pipeline,
    inputs: Mapping[Any, Any],
    shape: int | Sequence[int] | None = None,
    *,
    chunks: Any = None,
    target: Target | str | None = None,
) -> Any:
    """A lazy array of `shape`, in NumPy's order, or a tuple of one for each result.

    `inputs` gives an array for each ImageParam and a number for each Param, or for their names.
    One that is left out has what it is set to now. Each chunk reads only what it needs, and
    boundary conditions apply at the edges of the whole arrays.
    """
    if not all(isinstance(each, Func | Pipeline) for each in listed(func)):
        raise TypeError(f"func is a Func, a list of them or a Pipeline, not {type(func).__name__}")
    if not isinstance(inputs, Mapping):
        raise TypeError("inputs is a dict, from each ImageParam or its name to an array")
    target = Target(target) if isinstance(target, str) else target
    pipeline = func if isinstance(func, Pipeline) else Pipeline(func)
    arrays, values = _by_name(pipeline, inputs)
    if shape is None:
        rank = pipeline.outputs()[0].dimensions()
        shape = next((array.shape for array in arrays.values() if array.ndim == rank), None)
        if shape is None:
            raise run_error(f"the result has {rank} dimensions, but no input has\n  pass shape=")
    pieces = _Pieces(pipeline, arrays, values, _checked_shape(shape), target)
    dtypes = [dtype for _, dtype in pieces.outputs]
    if chunks is None:
        chunks = _default_chunks(pieces)
    try:
        chunks = normalize_chunks(chunks, pieces.shape, dtype=dtypes[0])
    except (ValueError, ZeroDivisionError) as error:
        raise run_error(f"chunks={chunks} does not divide the shape {pieces.shape}") from error

    pickled = pieces.pickled([max(sizes) for sizes in chunks])
    token = tokenize(pickled, [array.name for array in arrays.values()], chunks)
    name = f"tilewright-{token}"
    layer: dict[Any, Any] = {f"pipeline-{name}": pickled}
    _add_tasks(layer, name, pieces, chunks)
    graph = HighLevelGraph.from_collections(name, layer, list(arrays.values()))
    result = da.Array(graph, name, chunks, meta=np.empty((0,) * len(chunks), dtypes[0]))
    if len(dtypes) == 1:
        return result
    parts = []
    for i, dtype in enumerate(dtypes):
        part = f"result{i}-{token}"
        picks = {(part, *at): (operator.itemgetter(i), (name, *at)) for at, _ in _Grid(chunks)}
        graph = HighLevelGraph.from_collections(part, picks, [result])
        parts.append(da.Array(graph, part, chunks, meta=np.empty((0,) * len(chunks), dtype)))
    return tuple(parts)
