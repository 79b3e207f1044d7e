"""`plan`, `run` and `compile` for scratchpad accelerators."""

import csv
import ctypes
import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from models import model_of, node, noise, run, saved, small_network, smaug_layer
from onnx.reference import ReferenceEvaluator
from support import ROOT, tilewright

from bench.networks.smaug import ELEMENT_BYTES, moved_elements
from bench.tensors.halide_peer import halide_buffer

TILINGS = ROOT.parent / "shared/data/smaug_tilings.json"


def plan(path, *options, machine="smv"):
    return json.loads(tilewright("plan", path, "--machine", machine, "--json", *options))


def small_machine(folder, like, element="f16"):
    text = tilewright("machine", like).replace("32768", "2048").replace("524288", "16384")
    (folder / "small.toml").write_text(text.replace("f16", element))
    return folder / "small.toml"


@pytest.mark.skipif(not TILINGS.exists(), reason="SMAUG's tilings are not beside the checkout")
def test_no_layer_moves_more_than_with_smaugs_tiles(tmp_path):
    data = json.loads(TILINGS.read_text())
    layers = data["cases"] + [layer for network in data["networks"].values() for layer in network]
    for layer in {json.dumps(layer): layer for layer in layers}.values():
        planned = plan(saved(smaug_layer(layer), tmp_path))
        assert planned["one_pass_bytes"] <= planned["dram_bytes"], layer
        assert planned["dram_bytes"] <= ELEMENT_BYTES * moved_elements(layer), layer


@pytest.mark.parametrize(
    ("side", "channels", "filters", "taps"), [(224, 64, 64, 3), (224, 3, 64, 3), (32, 32, 8, 9)]
)
def test_a_layer_that_smaug_cannot_tile(side, channels, filters, taps, tmp_path):
    convolution = node("Conv", ["x", "w"], ["y"], auto_pad="SAME_UPPER")
    weights = {"w": noise(filters, channels, taps, taps)}
    planned = plan(
        saved(model_of([convolution], {"x": [1, channels, side, side]}, weights), tmp_path)
    )
    once = 2 * (side * side * (channels + filters) + weights["w"].size)
    assert planned["one_pass_bytes"] == once
    assert once <= planned["dram_bytes"] < 2.5 * once
    assert all(one["bytes"] <= 32768 for one in planned["layers"][0]["occupancy"])


def test_channels_are_aligned_whatever_the_layout(tmp_path):
    weights = {"w": noise(8, 3, 3, 3)}
    turn = node("Transpose", ["x"], ["t"], perm=[0, 3, 1, 2])
    models = [
        model_of([node("Conv", ["x", "w"], ["y"])], {"x": [1, 3, 10, 10]}, weights),
        model_of([turn, node("Conv", ["t", "w"], ["y"])], {"x": [1, 10, 10, 3]}, weights),
    ]
    for model in models:
        image = plan(saved(model, tmp_path))["layers"][0]["arrays"][0]
        assert (image["scratchpad_bytes"], image["dram_bytes"]) == (1600, 600)


@pytest.mark.parametrize(
    ("like", "element", "tolerance"), [("smv", "f16", 2e-2), ("npu-shared", "f32", 1e-4)]
)
def test_a_network_runs_as_planned(like, element, tolerance, tmp_path):
    path, machine = saved(small_network(), tmp_path), small_machine(tmp_path, like, element)
    inputs = {"x": noise(2, 3, 28, 28)}
    (output,) = run(path, inputs, "--machine", machine, "--verify")
    np.testing.assert_allclose(
        output, ReferenceEvaluator(str(path)).run(None, inputs)[0], tolerance
    )
    words = "run", path, "-i", tmp_path / "in0.npy", "-o", tmp_path / "y.npy", "--machine", machine
    fused = plan(path, "-p", "batch=2", machine=machine)["dram_bytes"]
    assert f"moved {fused} bytes" in tilewright(*words)
    assert fused < plan(path, "-p", "batch=2", "--no-fusion", machine=machine)["dram_bytes"] / 1.5


def test_partial_sums_go_out_and_come_back(tmp_path):
    model = model_of(
        [node("Gemm", ["x", "w", "b"], ["y"], "layer")],
        {"x": [300, 64]},
        {"w": noise(64, 4).round(), "b": noise(4).round()},
    )
    path, inputs = saved(model, tmp_path), {"x": noise(300, 64).round()}
    options = "--pin", "layer:n=70,ci=32", "--order", "layer:ci"
    sums = plan(path, *options)["layers"][0]["arrays"][3]
    assert (sums["role"], sums["dram_bytes"]) == ("accumulated", 2 * 2 * 300 * 4)
    (output,) = run(path, inputs, "--machine", "smv", *options)
    assert np.array_equal(output, ReferenceEvaluator(model).run(None, inputs)[0])


@pytest.mark.parametrize(
    ("nodes", "weights"),
    [
        (
            [node("Flatten", ["x"], ["f"]), node("Gemm", ["f", "w"], ["y"])],
            {"w": noise(3 * 53 * 70, 2) / 100},
        ),
        (
            [node("Pad", ["x", "pads"], ["p"], mode="reflect"), node("Conv", ["p", "w"], ["y"])],
            {"w": noise(2, 3, 3, 3), "pads": np.array([0, 0, 2, 1, 0, 0, 1, 3])},
        ),
        (
            [node("Add", ["x", "w"], ["s"]), node("GlobalAveragePool", ["s"], ["y"])],
            {"w": noise(1) + 40},
        ),
    ],
    ids=["flatten", "reflect", "mean"],
)
def test_a_plane_that_outgrows_the_scratchpad(nodes, weights, tmp_path):
    inputs = {"x": noise(1, 3, 53, 70)}
    path = saved(model_of(nodes, {"x": inputs["x"].shape}, weights), tmp_path)
    (expected,) = ReferenceEvaluator(str(path)).run(None, inputs)
    np.testing.assert_allclose(run(path, inputs, "--machine", "smv")[0], expected, 0.01, 0.02)


def test_a_pipeline_runs_as_planned(tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).integers(0, 256, (300, 411), np.uint8))
    words = "run", ROOT / "examples/blur.tw", "-i", tmp_path / "a.npy", "-o", tmp_path / "b.npy"
    report = tilewright(*words, "--machine", "smv", "--verify")
    planned = plan(ROOT / "examples/blur.tw", "-i", tmp_path / "a.npy")
    assert f"moved {planned['dram_bytes']} bytes" in report
    assert "equals the reference" in report
    assert len(planned["layers"]) == 1 and planned["format"] == 1


@pytest.mark.parametrize(("like", "has_hooks"), [("smv", True), ("npu-shared", False)])
def test_the_c_computes_and_moves_the_same(like, has_hooks, tmp_path):
    path, machine = saved(small_network(), tmp_path), small_machine(tmp_path, like)
    tilewright("compile", path, "--machine", machine, "-o", tmp_path)
    hooks = ["-DTW_DMA_HOOKS", Path(__file__).with_name("dma_hooks.c")] if has_hooks else []
    flags = "-std=c99 -O1 -Wall -Wextra -Werror -shared -fPIC -o net.so net.c".split()
    subprocess.run(["cc", *flags, *hooks, "-lm"], cwd=tmp_path, check=True)
    library = ctypes.CDLL(tmp_path / "net.so")
    image, scores = noise(1, 3, 28, 28), np.zeros((1, 10), np.float32)
    assert library.net(*(ctypes.byref(halide_buffer(each)) for each in (image, scores))) == 0
    assert np.array_equal(scores, run(path, {"x": image}, "--machine", machine)[0])
    if has_hooks:
        moved = ctypes.c_int64.in_dll(library, "moved_bytes").value
        assert moved == plan(path, machine=machine)["dram_bytes"]


def test_a_sweep_falls_as_the_capacity_grows(tmp_path):
    words = "plan", saved(small_network(), tmp_path), "--machine", "smv", "--sweep", "64,1K..16K"
    tilewright(*words, "--csv", tmp_path / "curve.csv", "--svg", tmp_path / "curve.svg")
    assert tilewright(*words) == (tmp_path / "curve.csv").read_text()
    too_small, *rows = csv.DictReader((tmp_path / "curve.csv").read_text().splitlines())
    assert too_small["dram_bytes"] == ""
    assert [int(row["capacity_bytes"]) for row in rows] == [1024, 2048, 4096, 8192, 16384]
    assert int(rows[0]["dram_bytes"]) > int(rows[-1]["dram_bytes"])
    assert len(ElementTree.parse(tmp_path / "curve.svg").findall("{*}circle")) == 5


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["plan", "--machine", "laptop-4-avx2"], "not for a CPU"),
        (["plan", "--machine", "svm"], "smv, npu-shared"),
        (["bench", "--machine", "smv"], "`smv` is a scratchpad accelerator"),
        (["plan", "--machine", "smv", "--pin", "stem"], "write LAYER:AXIS=SIZE"),
        (["plan", "--machine", "npu-shared", "--pin", "stem:c=5"], "a multiple of 16"),
        (
            ["plan", "--machine", "smv", "--pin", "stem:h=2", "--pin", "r1:h=4"],
            "`h` is given twice",
        ),
        (["plan", "--machine", "smv", "--sweep", "1M..4K"], "the smaller capacity comes first"),
        (["plan", "--machine", "smv", "-p", "N=2"], "no parameter `N`"),
    ],
)
def test_a_bad_option_is_explained(words, cause, tmp_path):
    assert cause in tilewright(*words, saved(small_network(), tmp_path), status=1)
