"""Generators. The tests of their command line run this file as a script."""

import ctypes
import subprocess
import sys

import numpy as np
import pytest

import tilewright as hl

x = hl.Var("x")
LINE = np.arange(5, dtype=np.int32)
HOST = hl.get_host_target()


@hl.alias(shift_far={"offset": 100}, shift_down={"negate": "true"})
@hl.generator(name="shift")
class Shift:
    offset = hl.GeneratorParam(1)
    negate = hl.GeneratorParam(False)
    line = hl.InputBuffer(hl.Int(32), 1)
    gain = hl.InputScalar(hl.Int(32))
    shifted = hl.OutputBuffer(hl.Int(32), 1)

    def generate(g):
        g.add_requirement(g.gain != 0, "the gain is", g.gain)
        value = g.line[x] * g.gain + g.offset
        g.shifted[x] = -value if g.negate else value
        if g.using_autoscheduler():
            g.line.set_estimates([(0, 1000)])
            g.gain.set_estimate(2)
            g.shifted.set_estimates([(0, 1000)])
        else:
            g.shifted.vectorize(x, g.natural_vector_size(hl.Int(32)))


@hl.generator()
class Configured(hl.Generator):
    with_total = hl.GeneratorParam(False)
    type = hl.GeneratorParam(hl.Int(32))
    line = hl.InputBuffer(None, 1)
    copy = hl.OutputBuffer(None, None)

    def configure(self):
        if self.with_total:
            self.add_output("total", hl.OutputScalar(self.type))

    def generate(self):
        self.copy[x] = self.line[x]
        if self.with_total:
            self.total[()] = hl.sum(hl.cast(self.type, self.line[hl.RDom(self.line)]))


@hl.generator()
class Twice:
    line = hl.InputBuffer(hl.Int(32), 1)
    result = hl.OutputBuffer(hl.Int(32), 1)

    def generate(self):
        once = Shift.call(self.line, 2).compute_root()
        twice = Shift.call(once, gain=3, generator_params={"offset": 0}).compute_root()
        self.result[x] = twice[x]


def run(call, *inputs):
    out = np.zeros_like(LINE)
    call(LINE, *inputs, out)
    return out.tolist()


@pytest.mark.parametrize(
    "name, parameters, expected",
    [
        ("shift", {}, 2 * LINE + 1),
        ("shift", {"offset": "-7"}, 2 * LINE - 7),
        ("shift_far", {}, 2 * LINE + 100),
        ("shift_down", {"offset": 3}, -2 * LINE - 3),
    ],
)
def test_parameters_and_aliases(name, parameters, expected):
    assert run(hl.create_callable_from_generator(HOST, name, parameters), 2) == expected.tolist()


def test_a_context_gives_the_target_and_the_autoscheduler():
    with hl.GeneratorContext(HOST, hl.AutoschedulerParams("Adams2019")):
        generator = Shift(generator_params={"offset": 0})
    assert generator.using_autoscheduler() and generator.target() == HOST
    call = generator.compile_to_callable()
    assert run(call, 3) == (3 * LINE).tolist()
    with pytest.raises(hl.HalideError, match="the gain is 0"):
        run(call, 0)


def test_configure_adds_outputs():
    parameters = {"with_total": True, "type": "float32", "line.type": "int32"}
    copy, total = hl.jit(Configured(generator_params=parameters))(LINE)
    assert copy.tolist() == LINE.tolist() and total == 10 and total.dtype == np.float32


def test_generators_compose():
    assert run(Twice().compile_to_callable()) == (6 * LINE + 3).tolist()
    assert np.asarray(Configured.call(LINE).realize([5])).tolist() == LINE.tolist()


@pytest.mark.parametrize(
    "misuse, message",
    [
        (lambda: Shift(generator_params={"ofset": 1}).compile_to_callable(), "`ofset`.*offset"),
        (lambda: Shift(generator_params={"offset": "far"}), "`offset`.*'far'"),
        (lambda: Shift(generator_params={"negate": "maybe"}), "`negate`.*'maybe'"),
        (lambda: Configured().compile_to_callable(), "line.type"),
        (lambda: Shift.call(LINE), "`gain`"),
        (lambda: Shift.call(LINE.astype("u1"), 1), "`line`.*int32.*uint8"),
        (lambda: hl.create_callable_from_generator(HOST, "shifts"), "`shifts`.*shift_far"),
        (lambda: setattr(Shift(), "offset", 2), "`offset`"),
    ],
)
def test_misuse_is_explained(misuse, message):
    with pytest.raises(hl.HalideError, match=f"(?s){message}"):
        misuse()


def command(*words):
    return subprocess.run([sys.executable, __file__, *words], capture_output=True, text=True)


def run_library(folder, name, gain):
    """Links NAME.a into a C function that runs it on LINE."""
    (folder / "caller.c").write_text(f"""
        #include "{name}.h"
        int run(int* in, int* out) {{
            halide_dimension_t shape = {{0, 5, 1, 0}};
            halide_buffer_t a = {{.host = (uint8_t*)in, .type = {{0, 32, 1}}, 1, &shape}}, b = a;
            b.host = (uint8_t*)out;
            return {name}(&a, {gain}, &b);
        }}""")
    link = ["cc", "-shared", "-fPIC", "caller.c", f"{name}.a", "-o", "caller.so"]
    subprocess.run(link, cwd=folder, check=True)
    out = np.zeros_like(LINE)
    assert ctypes.CDLL(str(folder / "caller.so")).run(LINE.ctypes, out.ctypes) == 0
    return out.tolist()


def test_the_command_line_writes_a_library(tmp_path):
    done = command("-g", "shift", "-f", "moved", "-o", tmp_path, "target=host", "offset=4")
    assert (done.returncode, done.stderr) == (0, "")
    assert run_library(tmp_path, "moved", 2) == (2 * LINE + 4).tolist()


def test_the_command_line_reports_errors(tmp_path):
    done = command("-g", "shift", "-o", tmp_path, "target=host", "ofset=4")
    assert done.returncode == 1 and "`ofset`" in done.stderr


def test_compile_to_files(tmp_path):
    line, gain = hl.ImageParam(hl.Int(32), 1, "line"), hl.Param(hl.Int(32), "gain")
    f = hl.lambda_func(x, line[x] * gain)
    f.compile_to_static_library(tmp_path / "scaled", [line, gain], "scaled")
    assert run_library(tmp_path, "scaled", 3) == (3 * LINE).tolist()
    f.compile_to({hl.OutputFileType.assembly: str(tmp_path / "f.s")}, [line, gain], "scaled")
    assert "scaled:" in (tmp_path / "f.s").read_text()


if __name__ == "__main__":
    hl.main()
