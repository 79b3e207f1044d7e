"""Whole networks, on the CPU and on a scratchpad accelerator."""
