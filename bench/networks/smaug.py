"""Counts what a layer moves with the tiles of the SMAUG simulator."""

from itertools import permutations
from math import ceil, prod
from typing import Any

Layer = dict[str, Any]

ELEMENT_BYTES = 2


def spatial_tiles(layer: Layer, axis: int, count: int) -> int:
    """The rows or columns of the input that `count` tiles hold together."""
    size, window, stride = (
        layer["input"][axis],
        layer["window"][axis - 1],
        layer["stride"][axis - 1],
    )
    if count == 1:
        return int(size)
    before = window // 2 if layer["padding"] == "same" else 0
    reached = min(size, (layer["output"][axis] - 1) * stride + window - before)
    return int(reached + (count - 1) * (window - stride))


def least_over_orders(counts: dict[str, int], operands: list[tuple[int, str]]) -> int:
    """Each operand has its tiles' elements and the loops that move it. The last is the output."""

    def moved(order: tuple[str, ...]) -> int:
        total = 0
        for i, (elements, loops) in enumerate(operands):
            depth = max((order.index(loop) for loop in loops if loop in order), default=0)
            passes = prod(counts[loop] for loop in order[:depth] if loop not in loops)
            total += elements * (2 * passes - 1 if i == len(operands) - 1 else passes)
        return total

    return min(map(moved, permutations(loop for loop in counts if counts[loop] > 1)))


def moved_elements(layer: Layer) -> int:
    """With SMAUG's tiles, under the best order of their loops."""
    tiles = layer["smaug"]
    inputs, outputs = prod(layer["input"]), prod(layer["output"])
    weights = prod(layer.get("weights") or [0])
    if "window" in layer:
        parts = [ceil(a / b) for a, b in zip(layer["input"], tiles["input"]["tile"], strict=True)]
        across = ceil(layer["output"][2] / tiles["output"]["tile"][2]) if parts[2] > 1 else 1
        down = tiles["input"]["count"] // (parts[0] * across * parts[3])
        inputs = spatial_tiles(layer, 1, down) * spatial_tiles(layer, 2, across)
        inputs *= layer["input"][0] * layer["input"][3]
    if layer["op"] not in ("conv", "inner_product"):
        return int(inputs * (2 if layer["op"] == "add" else 1) + weights + outputs)

    def splits(operand: str, axis: int) -> int:
        return int(ceil(layer[operand][axis] / tiles[operand]["tile"][axis]))

    counts = {
        "p": tiles["input"]["count"] // splits("input", -1),
        "k": max(splits("weights", 0), splits("output", -1)),
        "c": max(splits("weights", -1), splits("input", -1)),
    }

    def loops(operand: str, **axes: int) -> str:
        return "".join(loop for loop, axis in axes.items() if splits(operand, axis) > 1)

    return least_over_orders(
        counts,
        [
            (inputs, "p" + loops("input", c=-1)),
            (weights, loops("weights", k=0, c=-1)),
            (outputs, "p" + loops("output", k=-1)),
        ],
    )
