# The commands for people. Each installs the Debian packages that it lacks; CMake does the building.
#
#   make                        the library, the tilewright command and the examples, in build/
#   make test                   all the tests
#   make demo [IMAGE=FILE]      sharpens a picture, and shows its schedule and speed-up
#   make bench [ONLY="A B"]     times the benchmark pipelines against Halide
#   make bench-by-hand [ONLY=]  the same, with one hand schedule for both compilers
#   make compare-generators     builds one generator against Halide too, and compares the results
#   make lint, make format      check, or reformat, the source
#   make install [PREFIX=DIR]   the headers, the library, the command and the CMake package
#   make clean

BUILD_PACKAGES := clang-22 llvm-22-dev libisl-dev cmake ninja-build ccache mold \
                  libfmt-dev libcli11-dev libpng-dev libjpeg62-turbo-dev
TEST_PACKAGES := libgtest-dev libgmock-dev
HALIDE := halide==21.0.0
PREFIX ?= /usr/local

# These reach their commands through the environment, so that neither make nor the shell reads them.
override IMAGE := $(value IMAGE)
override ONLY := $(value ONLY)
override PREFIX := $(value PREFIX)
export IMAGE ONLY PREFIX
MAKEOVERRIDES :=

need := scripts/install-packages
configure := cmake -S . -B build --log-level=WARNING

.PHONY: all test demo bench bench-by-hand bench-peers lint format install clean configured
.NOTPARALLEL:

all: configured
	cmake --build build

test: configured
	@$(need) $(TEST_PACKAGES) g++
	$(configure) -DTILEWRIGHT_TESTS=ON
	cmake --build build
	ctest --test-dir build --parallel $$(nproc) --output-on-failure --no-tests=error

demo: configured
	cmake --build build --target tilewright_demo
	@build/tilewright_demo build/sharpened.png $${IMAGE:+"$$IMAGE"}

bench-by-hand: BENCH_MODE := --by-hand
bench bench-by-hand: bench-peers
	cmake --build build --target tilewright_bench
	@build/bench/tilewright_bench $(BENCH_MODE) build/bench/peers "$$ONLY"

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

.PHONY: compare-generators
compare-generators: configured
	@$(need) g++ python3-venv
	@scripts/pip-install $(HALIDE)
	cmake --build build --target stencil3d_generator
	scripts/compare-generators build/venv/lib/*/site-packages/halide build

lint: configured
	@$(need) $(TEST_PACKAGES) clang-format-22 clang-tidy-22
	$(configure) -DTILEWRIGHT_TESTS=ON
	scripts/lint

format:
	@$(need) clang-format-22
	scripts/lint --format

install: configured
	cmake --build build --target libtilewright.so tilewright_main tilewright_cli
	cmake --install build --prefix "$$PREFIX"

clean:
	rm -rf build

# The tests start switched off, so that only the commands that use GoogleTest install it.
configured:
	@$(need) $(BUILD_PACKAGES)
	@test -f build/build.ninja || $(configure) -G Ninja -DTILEWRIGHT_TESTS=OFF \
	    -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
	    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
	    -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold -DCMAKE_SHARED_LINKER_FLAGS=-fuse-ld=mold
