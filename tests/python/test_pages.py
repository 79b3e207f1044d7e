"""`explain --html` and `plan --html`, as a browser sees them."""

import html
import linecache
import re
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from models import model_of, node, noise, saved
from support import ROOT, tilewright

import tilewright as hl

EXAMPLES = ROOT / "examples"
HOSTILE = "</pre><img src=x onerror=alert(1)>\"'&amp;<script>"
TAGS = set(
    "html head meta title style body section h1 h2 h3 p pre div span b code table tbody tr th td "
    "details summary svg g path circle rect text".split()
)
x, y = hl.vars("x y")


class Page(HTMLParser):
    """The document that headless Chromium makes of a file."""

    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        profile = f"--user-data-dir={path.parent / 'profile'}"
        quiet = ["--disable-background-networking", "--no-first-run", "--disable-gpu"]
        command = ["chromium", "--headless", "--no-sandbox", *quiet, profile, "--dump-dom"]
        done = subprocess.run([*command, path.as_uri()], capture_output=True, text=True)
        self.feed(done.stdout)
        assert self.elements, done.stderr
        assert {tag for tag, _ in self.elements} <= TAGS
        names = {name for _, attributes in self.elements for name in attributes}
        assert not {name for name in names if name in ("src", "href") or name.startswith("on")}
        assert not re.search(r"nan|inf\b", str(self.elements))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data + " "

    def count(self, tag):
        return sum(own == tag for own, _ in self.elements)


def test_a_pipelines_page_has_each_part(tmp_path):
    program = tmp_path / "blur.tw"
    program.write_text(
        (EXAMPLES / "blur.tw").read_text() + "schedule\n"
        "  blur.tile(x, y, xo, yo, xi, yi, 64, 32).parallel(yo)\n  across.compute_at(blur, xo)\n"
    )
    assert tilewright("explain", program, "--size", "640x480", "--html", tmp_path / "p.html") == ""
    page = Page(tmp_path / "p.html")
    for part in ["Stages and fused groups", "Roofline", "whole", "Schedule tree", "produce across"]:
        assert part in page.text
    assert re.search(r"edge inlined \s*across fused \s*blur at the root", page.text)
    assert "A tile of 64 × 32 in an array of 640 × 480" in page.text
    assert "across 64 × 34 y: 1 before, 1 after" in page.text
    assert "photo 66 × 34 x: 1 before, 1 after; y: 1 before, 1 after" in page.text
    assert "   8  across(x, y) = edge(x - 1, y)" in page.text
    assert page.count("svg") == 4


def test_names_paths_and_source_lines_stay_text(tmp_path):
    image = hl.ImageParam(hl.Float(32), 2, "in" + HOSTILE)
    f, axis = hl.Func("f" + HOSTILE), hl.Var("x" + HOSTILE)
    cell = f"f[axis, y] = image[axis, y] + image[axis + 1, y]  # {HOSTILE}\n"
    name = "<cell " + HOSTILE
    linecache.cache[name] = (len(cell), None, [cell], name)
    exec(compile(cell, name, "exec"), {"f": f, "axis": axis, "y": y, "image": image})
    (tmp_path / "p.html").write_text(f.explain_html([300, 200]))
    del linecache.cache[name]
    text = Page(tmp_path / "p.html").text
    for part in ["in" + HOSTILE, "f" + HOSTILE, f"x{HOSTILE}: 0 before, 1 after", cell, name]:
        assert part in text


def test_a_plans_page_has_occupancy_and_traffic(tmp_path):
    nodes = [node("Conv", ["in", HOSTILE], ["out" + HOSTILE])]
    model = saved(
        model_of(nodes, {"in": [1, 32, 66, 66]}, {HOSTILE: noise(64, 32, 3, 3)}), tmp_path
    )
    tilewright("plan", model, "--machine", "smv", "--html", "-o", tmp_path / "p.html")
    assert (
        tilewright("explain", model, "--machine", "smv", "--html")
        == (tmp_path / "p.html").read_text()
    )
    page = Page(tmp_path / "p.html")
    report = tilewright("plan", model, "--machine", "smv")
    shares = re.findall(r"\d+%", report)
    assert shares and all(share in page.text for share in shares)
    assert re.search(r"traffic .*", report)[0] in page.text and HOSTILE in page.text
    assert any(HOSTILE in attributes.get("title", "") for _, attributes in page.elements)


def test_a_notebook_shows_the_page():
    f = hl.lambda_func(x, y, x + y)
    report = f.explain([64, 64])
    assert "group 1 of 1" in report and "<" not in report
    frame = re.fullmatch(r'<iframe [^<>]*srcdoc="([^"<>]*)"[^<>]*></iframe>', report._repr_html_())
    assert html.unescape(frame[1]).startswith("<!DOCTYPE html>")
    f.parallel(y)
    assert report._repr_html_() is None


def histogram():
    image, counts = hl.ImageParam(hl.UInt(8), 2), hl.Func()
    image.set(np.zeros((200, 300), np.uint8))
    counts[hl.i32(image[tuple(hl.RDom(image))])] += 1
    return counts


@pytest.mark.parametrize(
    ("f", "sizes"),
    [
        (hl.lambda_func(hl.sum(hl.RDom([(0, 9)]))), []),
        (hl.lambda_func(x, x), [0]),
        (hl.lambda_func(x, y, x).fuse(x, y, x).parallel(x, 100), [70, 90]),
        (histogram(), [256]),
        (hl.from_text((EXAMPLES / "convolution.tw").read_text()), [64, 8, 8]),
    ],
)
def test_any_pipeline_has_a_page(f, sizes):
    page = f.explain_html(sizes)
    assert "A tile of" in page and not re.search(r"\b(nan|inf)\b", page)


def test_a_report_does_not_replace_its_program(tmp_path):
    program = tmp_path / "blur.tw"
    program.write_text(text := (EXAMPLES / "blur.tw").read_text())
    assert "would replace" in tilewright("explain", program, "--html", "-o", program, status=1)
    assert program.read_text() == text
