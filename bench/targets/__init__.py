"""Counts the instructions that AArch64 and Hexagon code executes under qemu-user."""
