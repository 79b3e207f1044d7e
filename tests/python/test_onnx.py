"""ONNX models on the CPU."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from models import model_of, node, noise, run, saved, small_network
from onnx.reference import ReferenceEvaluator
from support import tilewright

OPERATORS = """Conv Gemm MatMul MaxPool AveragePool GlobalAveragePool BatchNormalization Relu
    LeakyRelu Elu Clip Sigmoid Tanh Softmax Add Sub Mul Div ReduceMean Concat Pad Reshape Flatten
    Transpose Squeeze Unsqueeze Identity Constant Shape""".split()


def is_supported(path):
    graph = onnx.load(path).graph
    return all(one.op_type in OPERATORS for one in graph.node) and all(
        one.type.HasField("tensor_type") for one in graph.input
    )


# Besides the node tests there are models that PyTorch exported for opset 6.
DATA = Path(onnx.__file__).parent / "backend/test/data"
OWN_TESTS = sorted(filter(is_supported, DATA.glob("*/*/model.onnx")))


def test_onnx_has_tests_for_every_operator():
    used = {one.op_type for path in OWN_TESTS for one in onnx.load(path).graph.node}
    assert used == set(OPERATORS)


@pytest.mark.parametrize("path", OWN_TESTS, ids=lambda path: path.parent.name)
def test_onnxs_own(path, tmp_path):
    def arrays(kind):
        files = sorted(path.parent.glob(f"test_data_set_0/{kind}_*.pb"))
        return [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files]

    model = onnx.load(path)
    constants = {one.name for one in model.graph.initializer}
    names = [one.name for one in model.graph.input if one.name not in constants]
    outputs = run(saved(model, tmp_path), dict(zip(names, arrays("input"), strict=True)))
    for output, expected in zip(outputs, arrays("output"), strict=True):
        np.testing.assert_allclose(output, expected, 1e-3, 1e-7, strict=True)


X = noise(2, 3, 4, 5)
B = noise(3, 4)


def softmax_of_rows(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


@pytest.mark.parametrize(
    ("opset", "operation", "expected"),
    [
        (6, node("Sub", ["x", "b"], ["y"], broadcast=1, axis=1), X - B[:, :, None]),
        (6, node("Clip", ["x"], ["y"], min=-0.5), np.maximum(X, -0.5)),
        (
            6,
            node("Pad", ["x"], ["y"], pads=[0, 1, -1, 0, 0, 0, 2, -2], value=3.0),
            np.pad(X[:, :, 1:, :3], [(0, 0), (1, 0), (0, 2), (0, 0)], constant_values=3),
        ),
        (11, node("Softmax", ["x"], ["y"]), softmax_of_rows(X.reshape(2, 60)).reshape(X.shape)),
        (11, node("Unsqueeze", ["x"], ["y"], axes=[-1, 0]), X[None, ..., None]),
        (13, node("ReduceMean", ["x"], ["y"], axes=[0, -1], keepdims=0), X.mean((0, 3))),
        (29, node("Gemm", ["x", "b"], ["y"], transA=1, transB=1), X.swapaxes(2, 3) @ B.T),
        (
            7,
            node("BatchNormalization", ["x", "s", "s", "s", "v"], ["y"], spatial=0, epsilon=0.0),
            (X - X[0]) * X[0] / 2 + X[0],
        ),
    ],
    ids=lambda value: getattr(value, "op_type", ""),
)
def test_an_older_or_newer_opset(opset, operation, expected, tmp_path):
    weights = {"b": B, "s": X[0], "v": np.full_like(X[0], 4)}
    path = saved(model_of([operation], {"x": X.shape}, weights, opset), tmp_path)
    np.testing.assert_allclose(run(path, {"x": X})[0], expected, 1e-5, 1e-6, strict=True)


@pytest.mark.parametrize(
    ("image", "filters", "attributes"),
    [
        ((2, 6, 17), (4, 3, 3), {"group": 2, "dilations": [2], "pads": [3, 1]}),
        ((1, 4, 9, 8), (8, 1, 3, 2), {"group": 4, "strides": [2, 3], "auto_pad": "SAME_UPPER"}),
        ((1, 2, 5, 6, 7), (3, 2, 2, 3, 2), {"dilations": [2, 1, 2]}),
        ((1, 64, 7, 7), (96, 64, 3, 3), {"pads": [1, 1, 1, 1]}),
    ],
)
def test_a_convolution(image, filters, attributes, tmp_path):
    weights = {"w": noise(*filters), "b": noise(filters[0])}
    model = model_of([node("Conv", ["x", "w", "b"], ["y"], **attributes)], {"x": image}, weights)
    inputs = {"x": noise(*image)}
    (expected,) = ReferenceEvaluator(model).run(None, inputs)
    np.testing.assert_allclose(run(saved(model, tmp_path), inputs)[0], expected, 1e-4, 1e-4)


def save_with_external_weights(folder):
    path = folder / "net.onnx"
    onnx.save(small_network(), path, save_as_external_data=True, location="net.data")
    return path


@pytest.mark.parametrize("batch", [1, 3])
def test_a_network_with_external_weights_takes_its_batch_from_the_file(batch, tmp_path):
    inputs = {"x": noise(batch, 3, 28, 28)}
    (expected,) = ReferenceEvaluator(small_network()).run(None, inputs)
    (output,) = run(save_with_external_weights(tmp_path), inputs)
    np.testing.assert_allclose(output, expected, 1e-4, strict=True)


def test_a_library_holds_the_weights(tmp_path):
    tilewright("compile", saved(small_network(), tmp_path), "-o", tmp_path, "-p", "batch=2")
    assert re.findall(r"\*(\w+)_buffer /\*", (tmp_path / "net.h").read_text()) == ["x", "y"]
    assert (tmp_path / "net.a").stat().st_size > 10 * 48 * 16 * 4


@pytest.mark.parametrize("location", ["../net.data", "link.data", "{}/net.data"])
def test_weights_outside_the_folder_are_not_read(location, tmp_path):
    model = onnx.load(save_with_external_weights(tmp_path), load_external_data=False)
    for tensor in model.graph.initializer:
        for entry in tensor.external_data[:1]:
            entry.value = location.format(tmp_path)
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/link.data").symlink_to(tmp_path / "net.data")
    (tmp_path / "inner/net.onnx").write_bytes(model.SerializeToString())
    assert "outside the model's folder" in tilewright(
        "bench", tmp_path / "inner/net.onnx", status=1
    )


def test_missing_and_short_weights_are_named(tmp_path):
    path = save_with_external_weights(tmp_path)
    (tmp_path / "net.data").write_bytes(bytes(100))
    assert "`w1` needs 2592 bytes" in tilewright("bench", path, status=1)
    (tmp_path / "net.data").unlink()
    assert '"net.data", but there is no such file' in tilewright("bench", path, status=1)


def test_every_unsupported_node_is_named_at_once(tmp_path):
    nodes = [
        node("Erf", ["x"], ["a"], "first"),
        node("Relu", ["a"], ["b"]),
        node("Relu", ["b"], ["c"], "second", domain="com.example"),
        node("Erf", ["c"], ["y"]),
    ]
    complaint = tilewright("bench", saved(model_of(nodes, {"x": [4]}), tmp_path), status=1)
    lines = "Erf in node `first`\n  com.example.Relu in node `second`\n  Erf in node `y`"
    assert lines in complaint


@pytest.mark.parametrize(
    ("operation", "cause"),
    [
        (node("Add", ["x", "b"], ["y"]), "[2, 3, 4, 5] and [3, 4] do not broadcast"),
        (node("Relu", ["z"], ["y"]), "it reads `z`, which no input"),
        (node("Relu", ["x"], ["y"], alpha=1.0), "`alpha` is unknown"),
        (node("Conv", ["x", "b"], ["y"]), "do not suit an input"),
        (node("MaxPool", ["x"], ["y"]), "`kernel_shape` must be 2 numbers"),
        (node("MaxPool", ["x"], ["y"], kernel_shape=[2, 2], strides=[0, 1]), "each at least 1"),
        (node("Transpose", ["x"], ["y"], perm=[0, 1, 2, 2]), "axis 2 twice"),
        (node("Softmax", ["x"], ["y"], axis="last"), "`axis` has the wrong type"),
        (node("Pad", ["x"], ["y"], pads=[2**20] * 8), "the limit is 2147483647 elements"),
    ],
    ids=lambda value: getattr(value, "op_type", ""),
)
def test_a_bad_node_is_named_with_the_cause(operation, cause, tmp_path):
    path = saved(model_of([operation], {"x": X.shape}, {"b": B}), tmp_path)
    complaint = tilewright("bench", path, status=1)
    assert f"{operation.op_type} node `y`: " in complaint
    assert cause in complaint


def test_a_damaged_file_is_refused(tmp_path):
    path = saved(small_network(), tmp_path)
    for contents, cause in [(path.read_bytes()[:5000], "cut short"), (b"", "it has no graph")]:
        path.write_bytes(contents)
        assert cause in tilewright("bench", path, status=1)
    model = small_network()
    model.graph.initializer[0].raw_data = bytes(8)
    assert "has 648 elements, but its data has 2" in tilewright(
        "bench", saved(model, tmp_path), status=1
    )


def test_an_input_of_another_shape_is_refused(tmp_path):
    np.save(tmp_path / "x.npy", noise(1, 28, 28, 3))
    words = (
        "run",
        saved(small_network(), tmp_path),
        "-i",
        tmp_path / "x.npy",
        "-o",
        tmp_path / "y.npy",
    )
    complaint = tilewright(*words, status=1)
    assert "is f32[batch, 3, 28, 28], but its file holds f32[1, 28, 28, 3]" in complaint
