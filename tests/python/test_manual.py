"""The code in the manual and in examples/, and the manual's links and limits."""

import os
import re
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import COMMAND, ROOT, tilewright

import tilewright as hl


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_page(name, with_commands=False):
    names = {"__name__": "manual"}
    path = os.environ | {"PATH": f"{COMMAND.parent}:{os.environ['PATH']}"}
    for language, code in re.findall(r"```(\w*)\n(.*?)```", (ROOT / name).read_text(), re.DOTALL):
        if language == "python":
            exec(code, names)
        elif language == "sh" and with_commands:
            subprocess.run(["sh", "-ec", code], check=True, env=path)
    return names


def test_the_readme():
    soften = run_page("README.md")["soften"]
    assert soften(np.array([[0, 90, 0, 0]], np.uint8)).tolist() == [[30, 30, 30, 0]]


def test_the_tutorial():
    names = run_page("docs/tutorial.md", with_commands=True)
    assert names["histogram"].sum() == 480 * 640
    assert {"soft.png", "blur.html"} <= set(os.listdir()) and Path("lib/blur.a").exists()
    with pytest.raises(hl.CompileError):
        names["total"].realize([100])


def test_the_page_on_python():
    names = run_page("docs/python.md")
    assert names["corner"].shape == (10, 20) and not names["result"].any()
    brighten = hl.jit(names["Brighten"](generator_params={"offset": 20}))
    assert brighten(np.array([[0, 250]], np.uint8)).tolist() == [[20, 255]]


def test_the_page_on_dask():
    assert run_page("docs/dask.md")["small"].shape == (2000, 3000)


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("equalize", r"\(480, 640\) uint8"),
        ("dense_layer", r"\(300, 700\), within \de-0[5-7] of NumPy"),
        ("large_volume", r"0\.03[78] of the points"),
    ],
)
def test_an_example_in_python(name, printed, capsys):
    runpy.run_path(ROOT / f"examples/{name}.py", run_name="__main__")
    assert re.search(printed, capsys.readouterr().out)


def test_the_examples_for_the_command():
    tilewright("optimize", ROOT / "examples/heat.c", "-o", "fast.c")
    assert "#pragma omp" in Path("fast.c").read_text()
    plan = tilewright("plan", ROOT / "examples/convolution.tw", "--machine", "smv")
    assert "fuses       sums, layer" in plan


def test_each_link_leads_to_a_page_and_a_heading():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    for page in pages:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            anchors = {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}
            assert not anchor or anchor in anchors, f"{page.name}: {file}#{anchor}"
    assert all(f"docs/{page.name}" in pages[0].read_text() for page in pages[1:])


@pytest.mark.parametrize(
    ("command", "name", "size", "limit"),
    [
        ("run", "large.tw", 2**23, "8 MiB"),
        ("optimize", "large.c", 2**26, "64 MiB"),
        ("run", "large.onnx", 2**31, "2 GiB"),
    ],
)
def test_a_file_past_its_limit_is_refused(command, name, size, limit):
    with open(name, "wb") as file:
        file.truncate(size + 1)
    assert limit in tilewright(command, name, "-o", "out.npy", status=1)
    assert limit in (ROOT / "docs/limits.md").read_text()
