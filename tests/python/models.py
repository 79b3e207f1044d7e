"""ONNX models for the tests, and how to run them."""

import numpy as np
import onnx
from onnx import helper, numpy_helper
from support import tilewright

node = helper.make_node


def noise(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32)


def model_of(nodes, inputs, weights=None, opset=21, output_shape=None):
    """`inputs` gives each one's shape. The output is that of the last node."""
    floats = onnx.TensorProto.FLOAT
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info(name, floats, shape) for name, shape in inputs.items()],
        [helper.make_tensor_value_info(nodes[-1].output[0], floats, output_shape)],
        [numpy_helper.from_array(array, name) for name, array in (weights or {}).items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


def saved(model, folder):
    onnx.save(model, folder / "net.onnx")
    return folder / "net.onnx"


def run(path, inputs, *options):
    """The outputs, in the model's order."""
    words = []
    for i, (name, array) in enumerate(inputs.items()):
        np.save(path.parent / f"in{i}.npy", array)
        words += ["-i", f"{name}={path.parent}/in{i}.npy"]
    outputs = onnx.load(path, load_external_data=False).graph.output
    for i, output in enumerate(outputs):
        words += ["-o", f"{output.name}={path.parent}/out{i}.npy"]
    tilewright("run", path, *words, *options)
    return [np.load(path.parent / f"out{i}.npy") for i in range(len(outputs))]


def small_network():
    """One of each kind of layer that image classifiers have, with a symbolic batch."""
    nodes = [
        node("Conv", ["x", "w1", "b1"], ["c1"], "stem", strides=[2, 2], pads=[1, 1, 1, 1]),
        node("BatchNormalization", ["c1", "scale", "b1", "mean", "variance"], ["n1"]),
        node("Relu", ["n1"], ["r1"]),
        node("MaxPool", ["r1"], ["p1"], kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1]),
        node("Conv", ["p1", "w2"], ["c2"], group=24, pads=[1, 1, 1, 1]),
        node("Clip", ["c2", "zero", "six"], ["r2"]),
        node("Conv", ["r2", "w3"], ["c3"], group=2),
        node("Add", ["c3", "p1"], ["s1"]),
        node("Concat", ["s1", "r2"], ["j1"], axis=1),
        node("AveragePool", ["j1"], ["p2"], kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1),
        node("Flatten", ["p2"], ["f1"]),
        node("Gemm", ["f1", "w4", "b4"], ["g1"], transB=1),
        node("Softmax", ["g1"], ["y"]),
    ]
    weights = {
        "w1": noise(24, 3, 3, 3) / 5,
        "w2": noise(24, 1, 3, 3) / 3,
        "w3": noise(24, 12, 1, 1) / 3,
        "w4": noise(10, 48 * 16) / 60,
        "b1": noise(24),
        "b4": noise(10),
        "scale": noise(24)[::-1].copy(),
        "mean": noise(24) / 2,
        "variance": np.abs(noise(24)) + 1,
        "zero": np.array(0, np.float32),
        "six": np.array(6, np.float32),
    }
    return model_of(nodes, {"x": ["batch", 3, 28, 28]}, weights)


def smaug_layer(layer):
    """One layer from a record of SMAUG's tiles, in NCHW, with weights of zero."""

    def nchw(shape):
        return [shape[0], shape[-1], *shape[1:-1]]

    kind, shapes, attributes = layer["op"], {}, {}
    if "window" in layer:
        pads = [size - 1 if layer["padding"] == "same" else 0 for size in layer["window"]]
        attributes = {"kernel_shape": layer["window"], "strides": layer["stride"]}
        attributes["pads"] = [pad - pad // 2 for pad in pads] + [pad // 2 for pad in pads]
    if kind in ("conv", "inner_product"):
        shapes = {"w": nchw(layer["weights"])}
    if kind == "inner_product":
        attributes = {"transB": 1}
    if kind == "batch_norm":
        shapes = {name: layer["weights"][1:] for name in ("scale", "bias", "mean", "variance")}
    operator = {
        "inner_product": "Gemm",
        "max_pool": "MaxPool",
        "batch_norm": "BatchNormalization",
    }.get(kind, kind.capitalize())
    inputs = dict.fromkeys(["x", "other"] if kind == "add" else ["x"], nchw(layer["input"]))
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    nodes = [node(operator, [*inputs, *weights], ["y"], "layer", **attributes)]
    return model_of(nodes, inputs, weights, output_shape=nchw(layer["output"]))
