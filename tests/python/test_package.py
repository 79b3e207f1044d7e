"""Errors, threads, processes, and the package as a whole."""

import ast
import os
import subprocess
import sys
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import ROOT

import tilewright as hl

x, y = hl.vars("x y")


def python(*words):
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, cwd=ROOT)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def scan():
    f, r = hl.Func("scan"), hl.RDom([(1, 9)], "r")
    f[x] = x
    f[r] += f[r - 1]
    return f, r


MISTAKES = [
    lambda f, r: hl.u8(x) + 300,
    lambda f, r: hl.Func()[x] + 1,
    lambda f, r: f[x, y] + 1,
    lambda f, r: hl.select(x, 1, 2),
    lambda f, r: hl.sum(x),
    lambda f, r: f.__setitem__(x, 0.5),
    lambda f, r: f.update(3),
    lambda f, r: f.realize([2, 2]),
    lambda f, r: f.vectorize(y).realize([10]),
    lambda f, r: f.split(y, x, y, 2).realize([10]),
    lambda f, r: (f.update().parallel(r.x), f.realize([10])),
    lambda f, r: f.gpu_tile(x, x, y, 8).realize([10]),
    lambda f, r: hl.Func(hl.ImageParam(hl.Int(8), 1)).realize([1]),
    lambda f, r: hl.Param(hl.UInt(8)).set(300),
    lambda f, r: hl.Buffer().width(),
    lambda f, r: hl.Buffer(hl.Int(8), [2]).dim(1),
    lambda f, r: hl.Buffer(hl.Int(8), [2**30, 2**30]),
    lambda f, r: hl.Target("toaster"),
    lambda f, r: f.define_extern("sort"),
]


@pytest.mark.parametrize("mistake", MISTAKES)
def test_an_error_names_the_users_line(mistake):
    with pytest.raises(hl.HalideError) as caught:
        mistake(*scan())
    assert str(caught.value).startswith(f"{__file__}:{mistake.__code__.co_firstlineno}: error: ")
    assert ".cpp" not in str(caught.value)


def test_errors_have_classes():
    with pytest.raises(hl.CompileError):
        hl.u8(x) + 300
    with pytest.raises(hl.RuntimeError):
        scan()[0].realize([2, 2])
    with pytest.raises(TypeError, match="str"):
        hl.sqrt("2")


@pytest.mark.parametrize("method", ["trace_loads", "trace_stores", "async_", "memoize"])
def test_what_is_ignored_warns_on_the_users_line(method):
    with pytest.warns(UserWarning, match=f"ignores `{method}`") as caught:
        assert getattr(scan()[0], method)().realize([10])[9] == 45
    assert caught[0].filename == __file__


def test_text_and_the_interpreter():
    f, r = scan()
    f.update().unroll(r.x)
    assert np.asarray(f.interpret([10])).tolist() == np.arange(10).cumsum().tolist()
    assert "scan(x) = x" in f.to_text() and "unroll" in f.schedule_text()


def test_apply_autoscheduler():
    f = hl.lambda_func(x, y, x + y).set_estimates([(0, 2000), (0, 2000)])
    pipeline = hl.Pipeline(f)
    hl.load_plugin("autoschedule_adams2019")
    parameters = hl.AutoschedulerParams("Adams2019", {"parallelism": 2})
    assert "vectorize" in pipeline.apply_autoscheduler(hl.Target(), parameters).schedule_source
    assert pipeline.realize([3, 3])[2, 1] == 3


def negation():
    image = hl.ImageParam(hl.Int(32), 2)
    return hl.lambda_func(x, y, -image[x, y]).parallel(y), image


def test_threads_share_one_compiled_pipeline():
    negate = hl.jit(negation()[0])
    arrays = [np.full((64, 64), n, np.int32) for n in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(negate, arrays)), np.negative(arrays))


def test_an_input_may_be_replaced_while_it_is_read():
    f, image = negation()
    image.set(np.ones((512, 512), np.int32))
    with ThreadPoolExecutor(1) as pool:
        runs = pool.submit(lambda: all(f.realize([512, 512]).all_equal(-1) for _ in range(30)))
        while not runs.done():
            image.set(np.ones((512, 512), np.int32))
    assert runs.result()


def test_python_runs_while_a_pipeline_does():
    # With no forced switches, the other thread runs only if this one lets go of the GIL.
    f = hl.lambda_func(x, hl.sum(hl.sqrt(hl.RDom([(0, 10000)]) + x)))
    f.realize([100])  # Compiling lets go of it too.
    waiting, ran = threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: (waiting.wait(), ran.set()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        waiting.set()
        assert any(f.realize([100]) and ran.is_set() for _ in range(10_000))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_compiles_and_runs_though_its_parent_was_doing_both():
    ones = np.ones((64, 64), np.int32)
    shared = hl.jit(negation()[0])

    def work():
        return shared(ones).sum() == hl.jit(negation()[0])(ones).sum() == -ones.size

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(lambda: all(work() for _ in range(8)))
        for _ in range(4):
            if (child := os.fork()) == 0:
                try:
                    os._exit(0 if work() else 1)
                finally:
                    os._exit(2)
            assert os.waitpid(child, 0)[1] == 0
    assert busy.result()


def test_exit_is_silent_with_objects_and_threads_left():
    script = """if True:
        import threading, numpy as np, tilewright as hl
        x = hl.Var()
        f = hl.lambda_func(x, hl.Buffer(np.ones(9))[x]).parallel(x)
        print(f.realize([9])[8])
        def forever():
            while True:
                hl.Func(hl.Buffer(np.ones(9))).realize([9])
        threading.Thread(target=forever, daemon=True).start()
    """
    assert python("-c", script) == "1.0\n"


def test_the_stub_matches_the_extension(tmp_path):
    python("-m", "nanobind.stubgen", "-P", "-m", "tilewright._core", "-o", tmp_path / "fresh.pyi")

    def declarations(path):
        tree = ast.parse(path.read_text())
        return [ast.unparse(n) for n in tree.body if not isinstance(n, ast.Import | ast.ImportFrom)]

    shipped = Path(hl.__file__).with_name("_core.pyi")
    assert declarations(shipped) == declarations(tmp_path / "fresh.pyi"), "see docs/python.md"


def test_the_two_version_numbers_agree():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["version"] == hl.__version__
