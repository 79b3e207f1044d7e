"""Exports ResNet-18, ResNet-50 and MobileNetV2 with PyTorch, with random weights."""

import importlib
import sys
from pathlib import Path

NETWORKS = ("resnet18", "resnet50", "mobilenet_v2")


def export(name: str, folder: Path) -> None:
    torch = importlib.import_module("torch")
    torch.manual_seed(0)
    model = importlib.import_module("torchvision.models").get_model(name)
    # Without statistics of its own, a deep network's signal dies out or blows up.
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = None
    with torch.no_grad():
        model(torch.rand(4, 3, 224, 224))
    torch.onnx.export(
        model.eval(),
        (torch.rand(2, 3, 224, 224),),
        folder / f"{name}.onnx",
        input_names=["image"],
        output_names=["scores"],
        dynamic_axes={"image": {0: "batch"}, "scores": {0: "batch"}},
        # The newer exporter, as of 2.10, gives two of ResNet-50's layers one bias.
        dynamo=False,
    )


if __name__ == "__main__":
    destination = Path(sys.argv[1])
    destination.mkdir(parents=True, exist_ok=True)
    for network in NETWORKS:
        if not (destination / f"{network}.onnx").exists():
            export(network, destination)
