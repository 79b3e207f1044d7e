"""ONNX Runtime as a contestant: a whole graph, and its kernel alone on the layout that it likes."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx.helper import make_node

from ..timing import core_count
from .data import Contestant, blank
from .problems import Array, Convolution, Operand, Pooling, QuantisedProduct, Window

_ERRORS_ONLY = 3


def description() -> str:
    return f"ONNX Runtime {onnxruntime.__version__} on {core_count()} threads"


def _attributes(window: Window) -> dict[str, list[int]]:
    return {
        "kernel_shape": window.shape(),
        "strides": [window.stride] * window.rank,
        "pads": [window.padding] * (2 * window.rank),
    }


def _graph(
    problem: QuantisedProduct | Convolution | Pooling, weights: Sequence[Array]
) -> tuple[list[Any], dict[str, Any]]:
    """The nodes that lead from `x` to `y`, and their constants."""
    if isinstance(problem, QuantisedProduct):
        constants = {
            "a_scale": np.float32(problem.scale),
            "a_zero": np.uint8(0),
            "b": weights[0],
            "b_scale": np.float32(1),
            "b_zero": np.int8(0),
            "y_scale": np.float32(1),
            "y_zero": np.uint8(problem.zero_point),
        }
        return [make_node("QLinearMatMul", ["x", *constants], ["y"])], constants
    window = problem.window
    if isinstance(problem, Convolution):
        more = {"dilations": [window.dilation] * window.rank, "group": problem.groups}
        convolve = make_node("Conv", ["x", "w", "b"], ["sum"], **_attributes(window), **more)
        return [convolve, make_node("Relu", ["sum"], ["y"])], {"w": weights[0], "b": weights[1]}
    if problem.kind == "max":
        return [make_node("MaxPool", ["x"], ["y"], **_attributes(window))], {}
    return [make_node("AveragePool", ["x"], ["y"], count_include_pad=1, **_attributes(window))], {}


def _session(nodes: Sequence[Any], constants: Sequence[Any], x: Array, save_as: str = "") -> Any:
    """Runs a chain of nodes, whose first takes `x`, with every optimisation."""
    helper = onnx.helper
    element = helper.np_dtype_to_tensor_dtype(x.dtype)
    source = helper.make_tensor_value_info(nodes[0].input[0], element, x.shape)
    result = helper.make_tensor_value_info(nodes[-1].output[0], element, None)
    domains = {"": 17, "com.microsoft": 1, "com.microsoft.nchwc": 1}
    model = helper.make_model(
        helper.make_graph(nodes, "kernel", [source], [result], constants),
        opset_imports=[helper.make_opsetid(*domain) for domain in domains.items()],
        ir_version=9,
    )
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = core_count()
    options.log_severity_level = _ERRORS_ONLY
    options.optimized_model_filepath = save_as
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def _evaluate(session: Any, x: Array) -> Array:
    return np.asarray(session.run(None, {session.get_inputs()[0].name: x})[0])


def _bound(session: Any, x: Array, y: Array) -> Callable[[], object]:
    """A call that reads `x` and writes `y` in place."""
    binding = session.io_binding()
    wrap = onnxruntime.OrtValue.ortvalue_from_numpy
    binding.bind_ortvalue_input(session.get_inputs()[0].name, wrap(x))
    binding.bind_ortvalue_output(session.get_outputs()[0].name, wrap(y))
    binding.arrays = (x, y)  # It holds only their addresses.
    return partial(session.run_with_iobinding, binding)


def _without_reorders(graph: Any, x: Array, is_aligned: bool) -> Contestant:
    """Within a network, each layer leaves its output in the blocked layout for the next."""
    *nodes, reorder_output = graph.node
    if nodes[0].op_type == "ReorderInput":  # A first layer, with few channels, reads NCHW.
        reordered = _evaluate(_session([nodes.pop(0)], [], x), x)
        x = blank(Operand("x", reordered.shape), is_aligned)
        x[...] = reordered
    session = _session(nodes, graph.initializer, x)
    y = blank(Operand("y", _evaluate(session, x).shape), is_aligned)
    return Contestant(
        _bound(session, x, y), lambda: _evaluate(_session([reorder_output], [], y), y)
    )


def contestants(
    problem: QuantisedProduct | Convolution | Pooling, inputs: Sequence[Array], is_aligned: bool
) -> tuple[Contestant, Contestant | None]:
    """The whole graph and, if ONNX Runtime gives it a blocked layout, the kernel alone."""
    x, *weights = inputs
    nodes, constants = _graph(problem, weights)
    tensors = [onnx.numpy_helper.from_array(np.asarray(v), name) for name, v in constants.items()]
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "optimised.onnx")
        session = _session(nodes, tensors, x, save_as=path)
        optimised = onnx.load(path).graph
    y = blank(problem.operands()[-1], is_aligned)
    whole = Contestant(_bound(session, x, y), lambda: y)
    if optimised.node[-1].op_type != "ReorderOutput":
        return whole, None
    return whole, _without_reorders(optimised, x, is_aligned)
