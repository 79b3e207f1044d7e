"""Times matrix products and convolutions against OpenBLAS, ONNX Runtime and Halide."""
