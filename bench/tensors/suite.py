"""The shapes, the networks' layers, and how to choose among them."""

import argparse
from collections.abc import Iterator

from .kernels import Kernel
from .problems import Convolution, Pooling, Product, QuantisedProduct, Window

NETWORK_FAMILIES = ["resnet_nhwc", "resnet_nchw", "mobilenet_nhwc", "mobilenet_nchw"]
# The extras are in no geomean.
FAMILIES = ["sgemm", "dgemm", *NETWORK_FAMILIES, "extra"]

# m, n, k, and which of A and B are stored transposed.
_PRODUCT_SHAPES = [
    *[(size, size, size, "nn") for size in (64, 128, 256, 512, 1024, 2048, 4096)],
    (127, 131, 137, "nn"),
    (1021, 1019, 1031, "nn"),
    (16, 4096, 4096, "nn"),
    (4096, 16, 4096, "nn"),
    (2048, 2048, 16, "nn"),
    (64, 64, 16384, "nn"),
    *[(1024, 1024, 1024, form) for form in ("nt", "tn", "tt")],
]


def matrix_product(m: int, n: int, k: int, form: str, dtype: str) -> Product:
    axes = ("ki" if form[0] == "t" else "ik", "jk" if form[1] == "t" else "kj", "ij")
    return Product(axes, {"i": m, "j": n, "k": k}, dtype)


def _layer(
    size: int, channels_in: int, channels_out: int, taps: int, stride: int = 1, groups: int = 1
) -> Convolution:
    return Convolution(Window(size, taps, stride, taps // 2), channels_in, channels_out, groups)


def resnet50() -> Iterator[Convolution]:
    """Every convolution at 224 x 224. In version 1.5 a block's 3 x 3 layer has the stride."""
    yield _layer(224, 3, 64, 7, 2)
    size, channels = 56, 64  # After the max pooling.
    for width, blocks, first_stride in [(64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)]:
        yield _layer(size, channels, 4 * width, 1, first_stride)  # The first block's shortcut.
        for stride in [first_stride] + [1] * (blocks - 1):
            yield _layer(size, channels, width, 1)
            yield _layer(size, width, width, 3, stride)
            size, channels = size // stride, 4 * width
            yield _layer(size, width, channels, 1)


def mobilenet_v2() -> Iterator[Convolution]:
    """Every convolution at 224 x 224 and width 1."""
    yield _layer(224, 3, 32, 3, 2)
    size, channels = 112, 32
    for expansion, width, blocks, first_stride in [
        (1, 16, 1, 1),
        (6, 24, 2, 2),
        (6, 32, 3, 2),
        (6, 64, 4, 2),
        (6, 96, 3, 1),
        (6, 160, 3, 2),
        (6, 320, 1, 1),
    ]:
        for stride in [first_stride] + [1] * (blocks - 1):
            expanded = expansion * channels
            if expansion > 1:
                yield _layer(size, channels, expanded, 1)
            yield _layer(size, expanded, expanded, 3, stride, groups=expanded)
            size, channels = size // stride, width
            yield _layer(size, expanded, channels, 1)
    yield _layer(size, channels, 1280, 1)


def _products() -> Iterator[Kernel]:
    for family, dtype in [("sgemm", "float32"), ("dgemm", "float64")]:
        for m, n, k, form in _PRODUCT_SHAPES:
            name = f"{family}_{m}x{n}x{k}_{form}"
            yield Kernel(name, family, matrix_product(m, n, k, form, dtype))


def _layers() -> Iterator[Kernel]:
    for network, layers in [("resnet", resnet50()), ("mobilenet", mobilenet_v2())]:
        for layer in dict.fromkeys(layers):
            window = layer.window
            shape = f"{window.size}_{layer.channels_in}_{layer.channels_out}"
            shape += f"_k{window.taps}s{window.stride}{'_dw' if layer.is_depthwise() else ''}"
            for layout in ("nhwc", "nchw"):
                family = f"{network}_{layout}"
                yield Kernel(f"{family}_{shape}", family, layer, layout == "nhwc")


def _extras() -> Iterator[Kernel]:
    cube = dict.fromkeys("ijk", 1024)
    products: dict[str, Product | QuantisedProduct] = {
        "matrix_vector_2048": Product(("ik", "k", "i"), {"i": 2048, "k": 2048}),
        "vector_matrix_2048": Product(("k", "kj", "j"), {"j": 2048, "k": 2048}),
        "batched_48x128x128x64": Product(
            ("bik", "bkj", "bij"), {"b": 48, "i": 128, "j": 128, "k": 64}
        ),
        "in_place_1024x1024x1024": Product(("ik", "kj", "ij"), cube, in_place=True),
        "quantised_1024x1024x1024": QuantisedProduct(1024, 1024, 1024),
    }
    for name, product in products.items():
        yield Kernel(name, "extra", product)
    windowed: dict[str, Convolution | Pooling] = {
        "dilated_{}_28_128_128_k3d2": Convolution(Window(28, 3, padding=2, dilation=2), 128, 128),
        "grouped_{}_28_256_256_k3g8": _layer(28, 256, 256, 3, groups=8),
        "conv1d_{}_4096_64_64_k9": Convolution(Window(4096, 9, padding=4, rank=1), 64, 64),
        "conv3d_{}_24_32_32_k3": Convolution(Window(24, 3, padding=1, rank=3), 32, 32),
        "max_pool_{}_112_64_k3s2": Pooling("max", Window(112, 3, 2, padding=1), 64),
        "average_pool_{}_28_256_k3s1": Pooling("average", Window(28, 3, padding=1), 256),
    }
    for name, problem in windowed.items():
        for layout in ("nhwc", "nchw"):
            yield Kernel(name.format(layout), "extra", problem, layout == "nhwc")


def all_kernels() -> list[Kernel]:
    """The layouts of one problem are next to each other."""
    return [*_products(), *_layers(), *_extras()]


def add_choice_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", help="only kernels with one of these in their names")
    parser.add_argument(
        "--families",
        nargs="+",
        choices=FAMILIES,
        default=FAMILIES,
        metavar="FAMILY",
        help=f"only these, of: {', '.join(FAMILIES)}",
    )


def chosen_kernels(parser: argparse.ArgumentParser, options: argparse.Namespace) -> list[Kernel]:
    kernels = [kernel for kernel in all_kernels() if kernel.family in options.families]
    words = " ".join(options.words).split()
    for word in words:
        if not any(word in kernel.name for kernel in kernels):
            names = " ".join(kernel.name for kernel in kernels)
            parser.error(f"no kernel has `{word}` in its name\n  the kernels are: {names}")
    return [kernel for kernel in kernels if not words or any(w in kernel.name for w in words)]
