# The commands for people. Each installs the Debian packages that it lacks; CMake does the building.
#
#   make                        the library, the tilewright command and the examples, in build/
#   make test                   all the tests, of C++ and Python
#   make sanitize               the C++ tests under ASan and UBSan, in build-sanitize/
#   make wheel                  a wheel in build/wheels; tests it, `pip install` and `cmake --install`
#   make fuzz-readers           libFuzzer on the .tw, .npy and ONNX readers, for 10 minutes each
#   make demo [IMAGE=FILE]      sharpens a picture, and shows its schedule and speed-up
#   make bench [ONLY="A B"]     times the benchmark pipelines against Halide
#   make bench-by-hand [ONLY=]  the same, with one hand schedule for both compilers
#   make bench-cliffs [ONLY=]   runs each automatic schedule at sizes that it was not made for
#   make bench-ranking [ONLY=]  compares the cost model's predictions with measured times
#   make bench-iterate          times 50 steps of a stencil through iterate and as separate calls
#   make bench-tensors [ONLY=]  times products and convolutions against libraries and Halide
#   make bench-nests [ONLY=]    times optimised C loop nests against clang and Polly
#   make bench-networks         times three networks against ONNX Runtime; installs PyTorch
#   make bench-targets          counts what AArch64 and Hexagon code executes under qemu-user
#   make bench-start            times the README's example, a first result, and our header
#   make bench-cluster          runs pipelines on arrays larger than two Dask workers' memory
#   make compare-generators     builds one generator against Halide too, and compares the results
#   make lint, make format      check, or reformat, the source
#   make install [PREFIX=DIR]   the headers, the library, the command and the CMake package
#   make clean

BUILD_PACKAGES := clang-22 llvm-22-dev libclang-22-dev libisl-dev libgmp-dev cmake ninja-build \
                  ccache mold libfmt-dev libcli11-dev libpng-dev libjpeg62-turbo-dev \
                  libtomlplusplus-dev nlohmann-json3-dev lld-22 qemu-user \
                  libstdc++-12-dev-arm64-cross libonnx-dev libprotobuf-dev
TEST_PACKAGES := libgtest-dev libgmock-dev g++ libomp-22-dev gcc-aarch64-linux-gnu chromium
PYTHON_PACKAGES := python3-dev python3-venv
PYTHON_TOOLS := nanobind==3.1.0 numpy==2.4.6 pytest==9.2.0 mypy==1.18.2 ruff==0.14.0 onnx==1.22.0
DASK := dask==2026.11.0 distributed==2026.11.0 zarr==3.1.6
HALIDE := halide==21.0.0
TENSOR_PEERS := onnxruntime==1.32.0 threadpoolctl==3.8.0
TORCH := torch==2.10.0 torchvision==0.25.0
PREFIX ?= /usr/local

# These reach their commands through the environment, so that neither make nor the shell reads them.
override IMAGE := $(value IMAGE)
override ONLY := $(value ONLY)
override PREFIX := $(value PREFIX)
export IMAGE ONLY PREFIX
MAKEOVERRIDES :=

need := scripts/install-packages
configure := cmake -S . -B build --log-level=WARNING
toolchain := -G Ninja -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
             -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
             -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold -DCMAKE_SHARED_LINKER_FLAGS=-fuse-ld=mold
with_python := -DTILEWRIGHT_PYTHON=ON -DPython_EXECUTABLE="$$PWD/build/venv/bin/python"
python := PYTHONPATH=build/python build/venv/bin/python
run_tests := --parallel $$(nproc) --output-on-failure --no-tests=error

# The `function` check reads a signature in front of each function, which generated code lacks.
sanitizers := -fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all
# Tests provoke failed allocations. LLVM's headers poison memory that its library cannot unpoison.
sanitize: export ASAN_OPTIONS := allocator_may_return_null=1:allow_user_poisoning=0
sanitize: export UBSAN_OPTIONS := print_stacktrace=1
# Tests stay out of the user's own cache.
test sanitize: export TILEWRIGHT_CACHE_DIR := $(CURDIR)/build/cache

.PHONY: all test sanitize demo bench bench-by-hand bench-cliffs bench-ranking bench-peers
.PHONY: lint format install clean
.PHONY: configured configured-for-tests python-tools python-package
.NOTPARALLEL:

all: configured
	cmake --build build

test: configured-for-tests
	cmake --build build
	ctest --test-dir build $(run_tests)

# A whole target at a time, to build quickly. At -O0 the interpreter would be far too slow. What is
# left out only runs other compilers.
sanitize:
	@$(need) $(BUILD_PACKAGES) $(TEST_PACKAGES) libclang-rt-22-dev
	cmake -S . -B build-sanitize --log-level=WARNING $(toolchain) -DTILEWRIGHT_TESTS=ON \
	    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
	    -DCMAKE_BUILD_TYPE=Sanitize -DCMAKE_C_FLAGS="$(sanitizers)" \
	    -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only $(sanitizers)"
	cmake --build build-sanitize
	ctest --test-dir build-sanitize $(run_tests) --exclude-regex '^(Layout|Package)\.'

.PHONY: fuzz-readers
fuzz-readers: python-tools
	@$(need) $(BUILD_PACKAGES) $(TEST_PACKAGES) libclang-rt-22-dev
	cmake -S . -B build-fuzz --log-level=WARNING $(toolchain) -DTILEWRIGHT_TESTS=ON \
	    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DCMAKE_BUILD_TYPE=Sanitize \
	    -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -fsanitize=fuzzer-no-link $(sanitizers)"
	cmake --build build-fuzz --target tilewright_fuzz_readers
	scripts/fuzz-readers build-fuzz 600

.PHONY: wheel
wheel: installable
	@$(need) $(PYTHON_PACKAGES) g++ git
	scripts/test-install build build/wheels

demo: configured
	cmake --build build --target tilewright_demo
	@build/tilewright_demo build/sharpened.png $${IMAGE:+"$$IMAGE"}

bench-by-hand: BENCH_MODE := --by-hand
bench-cliffs: BENCH_MODE := --cliffs
bench-ranking: BENCH_MODE := --ranking
bench: BENCH_MODE := --summary=build/bench
bench bench-by-hand: bench-peers
bench bench-by-hand bench-cliffs bench-ranking: configured
	cmake --build build --target tilewright_bench
	@build/bench/tilewright_bench $(BENCH_MODE) build/bench/peers "$$ONLY"

.PHONY: bench-iterate
bench-iterate: configured
	cmake --build build --target bench_iterate
	@build/bench/bench_iterate

# Halide's side of the benchmarks, which go on without it if it cannot be had.
bench-peers: configured
	@if $(need) python3-venv && scripts/pip-install $(HALIDE); then \
	    $(configure) -DTILEWRIGHT_HALIDE_DIR="$$(realpath build/venv/lib/*/site-packages/halide)" && \
	    cmake --build build --target compile_peers && \
	    build/bench/compile_peers $(BENCH_MODE) build/bench/peers "$$ONLY"; \
	else \
	    echo "Could not install $(HALIDE); going on without it."; \
	    rm -rf build/bench/peers; \
	fi

.PHONY: bench-tensors bench-nests bench-networks bench-targets bench-start bench-cluster
bench-tensors: python-package
	@scripts/pip-install $(TENSOR_PEERS) $(HALIDE)
	@build/venv/bin/python -m bench.tensors.compile_peers --quick -- "$$ONLY"
	@$(python) -m bench.tensors --report build/bench/tensors.md -- "$$ONLY"

bench-nests: installable python-tools
	@$(need) libomp-22-dev libpolly-22-dev
	@$(python) -m bench.nests --report build/bench/nests.md -- "$$ONLY"

bench-networks: installable python-tools
	@scripts/pip-install $(TENSOR_PEERS) $(TORCH)
	@$(python) -m bench.networks.export build/bench/networks
	@$(python) -m bench.networks

bench-targets: python-package
	@$(need) gcc-aarch64-linux-gnu
	@scripts/pip-install $(HALIDE)
	@$(python) -m bench.targets

bench-start: python-package installable
	@$(need) g++
	@scripts/pip-install $(HALIDE)
	@$(python) -m bench.start

bench-cluster: python-package
	@scripts/pip-install $(DASK)
	@$(python) -m bench.cluster build

.PHONY: compare-generators
compare-generators: configured
	@$(need) g++ python3-venv
	@scripts/pip-install $(HALIDE)
	cmake --build build --target stencil3d_generator
	scripts/compare-generators build/venv/lib/*/site-packages/halide build

lint: configured-for-tests
	@$(need) clang-format-22 clang-tidy-22
	cmake --build build --target generated_headers test_headers
	scripts/lint

format: python-tools
	@$(need) clang-format-22
	scripts/lint --format

.PHONY: installable
installable: configured
	cmake --build build --target libtilewright.so tilewright_main tilewright_cli

install: installable
	cmake --install build --prefix "$$PREFIX"

clean:
	rm -rf build build-sanitize build-fuzz

# The tests start switched off, so that only the commands that use GoogleTest install it.
configured:
	@$(need) $(BUILD_PACKAGES)
	@test -f build/build.ninja || $(configure) $(toolchain) -DTILEWRIGHT_TESTS=OFF

configured-for-tests: configured python-tools
	@$(need) $(TEST_PACKAGES)
	@scripts/pip-install $(DASK)
	$(configure) -DTILEWRIGHT_TESTS=ON $(with_python)

python-tools:
	@$(need) $(PYTHON_PACKAGES)
	@scripts/pip-install $(PYTHON_TOOLS)

python-package: configured python-tools
	$(configure) $(with_python)
	cmake --build build --target tilewright_python
