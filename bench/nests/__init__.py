"""Times loop nests from `tilewright optimize` against clang and Polly."""
