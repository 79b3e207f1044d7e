"""The disk cache, as separate processes see it."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import COMMAND

import tilewright as hl

x, y = hl.vars("x y")
IMAGE = np.arange(35, dtype=np.int32).reshape(5, 7)
PROGRAM = "input a: i32[x, y]\nparam k: i32 = 2\noutput f(x, y) = a(x, y) * k + {}\n"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("TILEWRIGHT_CACHE_MB", raising=False)
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", IMAGE)
    return tmp_path / "cache" / f"code-{os.geteuid()}"


def entries(folder):
    """An entry that is written again has another inode."""
    return {path.name: (path.stat().st_ino, path.read_bytes()) for path in folder.iterdir()}


def machine_code(folder):
    return {name for name, (_, content) in entries(folder).items() if b"\x7fELF" in content}


def command(*options, output="out.npy"):
    return [COMMAND, "run", "p.tw", "-i", "a.npy", "-o", output, *options]


def run(text=PROGRAM.format(1), *options):  # noqa: B008
    Path("p.tw").write_text(text)
    done = subprocess.run(command(*options), capture_output=True, text=True)
    assert done.returncode == 0 and done.stderr == "", done.stderr
    return np.load("out.npy").tolist(), done.stdout


def test_a_second_process_writes_nothing_and_gets_the_same(cache):
    first = run(PROGRAM.format(1), "--print", "loops", "--print", "schedule")
    with open(next(cache.iterdir()), "rb"):  # So that a new entry could not get its inode.
        before = entries(cache)
        assert run(PROGRAM.format(1), "--print", "loops", "--print", "schedule") == first
        assert entries(cache) == before
    assert first[0] == (IMAGE * 2 + 1).tolist()


def test_the_program_the_schedule_and_the_target_are_in_the_key(cache):
    counts = []
    for offset, rest, options in [
        (1, "", []),
        (2, "", []),
        (2, "schedule\n  f.vectorize(x, 4)\n", []),
        (2, "schedule\n  f.vectorize(x, 8)\n", []),
        (2, "schedule\n  f.vectorize(x, 8)\n", ["--target", "host-strict_float"]),
    ]:
        assert run(PROGRAM.format(offset) + rest, *options)[0] == (IMAGE * 2 + offset).tolist()
        counts.append(len(entries(cache)))
    assert counts == sorted(set(counts))


def test_another_build_of_the_compiler_shares_nothing(cache):
    run()
    before = len(entries(cache))
    script = """if True:
        import numpy as np, tilewright as hl
        f = hl.from_text(open("p.tw").read(), file="p.tw")
        f.get_input("a").set(np.load("a.npy"))
        assert f.realize([7, 5])[6, 4] == 69
    """
    package = str(Path(hl.__file__).parents[1])
    subprocess.run(
        [sys.executable, "-c", script], check=True, env=os.environ | {"PYTHONPATH": package}
    )
    assert len({content[:8] for _, content in entries(cache).values()}) == 2
    assert len(entries(cache)) > before


def test_a_parameters_value_needs_no_new_code(cache):
    run()
    code = machine_code(cache)
    assert run(PROGRAM.format(1), "-p", "k=5")[0] == (IMAGE * 5 + 1).tolist()
    assert code and machine_code(cache) == code


def test_nans_with_other_bits_are_other_programs():
    for bits in (0x7FC00000, 0xFFC00000, 0x7FC01000):
        nan = float(np.array(bits, np.uint32).view(np.float32))
        result = np.asarray(hl.lambda_func(x, hl.f32(nan)).realize([1]))
        assert result.view(np.uint32)[0] == bits


def test_an_error_from_cached_code_names_todays_line():
    for blank_lines in (0, 0, 3):
        text = "\n" * blank_lines + "input a: i32[x, y]\noutput f(x, y) = a(x + 1, y)\n"
        Path("p.tw").write_text(text)
        error = subprocess.run(command(), capture_output=True, text=True).stderr
        assert error.startswith(f"p.tw:{blank_lines + 1}:") and "is too small" in error


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:-40] + bytes([content[-40] ^ 1]) + content[-39:],
        lambda content: content[:50] + bytes([content[50] ^ 1]) + content[51:],
        lambda content: content + b"\0",
    ],
)
def test_a_damaged_entry_is_rebuilt(cache, damage):
    expected = run()
    whole = {path: path.read_bytes() for path in cache.iterdir()}
    for path, content in whole.items():
        path.write_bytes(damage(content))
    assert run() == expected
    assert {path: path.read_bytes() for path in cache.iterdir()} == whole


def test_it_is_private_and_trusts_nothing_that_is_not(cache, tmp_path):
    previous = os.umask(0)
    try:
        expected = run()
    finally:
        os.umask(previous)

    def modes():
        return {path.lstat().st_mode & 0o777 for path in [cache, *cache.iterdir()]}

    assert modes() == {0o700, 0o600}
    first, *others = cache.iterdir()
    first.unlink()
    (tmp_path / "precious").write_text("precious")
    first.symlink_to(tmp_path / "precious")
    for path in [cache, *others]:
        path.chmod(0o777)
    assert run() == expected
    assert modes() == {0o700, 0o600} and (tmp_path / "precious").read_text() == "precious"


def test_the_least_recently_used_go_first_and_other_files_stay(cache, monkeypatch):
    run()
    used = set(entries(cache))
    (cache.parent / "notes.txt").write_text("mine")
    for path in cache.iterdir():
        os.utime(path, (0, 0))
    for age in range(1, 6):
        (cache / f"old{age}").write_bytes(bytes(300_000))
        os.utime(cache / f"old{age}", (100 - age, 100 - age))
    monkeypatch.setenv("TILEWRIGHT_CACHE_MB", "1")
    run()
    run(PROGRAM.format(2))
    left = entries(cache)
    assert sum(len(content) for _, content in left.values()) <= 1_000_000
    assert used <= set(left)
    assert {name for name in left if "old" in name} == {"old1", "old2", "old3"}
    assert (cache.parent / "notes.txt").exists()


def test_processes_that_start_together_all_succeed(cache):
    Path("p.tw").write_text(PROGRAM.format(1))
    running = [subprocess.Popen(command(output=f"{i}.npy")) for i in range(6)]
    assert [each.wait() for each in running] == [0] * 6
    assert all((np.load(f"{i}.npy") == IMAGE * 2 + 1).all() for i in range(6))
    assert not [name for name in entries(cache) if name.startswith(".")]


def test_it_can_be_off_or_unwritable(cache, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_CACHE_MB", "0")
    expected = run()
    assert not cache.parent.exists()
    monkeypatch.setenv("TILEWRIGHT_CACHE_MB", "10")
    cache.parent.write_text("a file")
    assert run() == expected
    monkeypatch.setenv("TILEWRIGHT_CACHE_MB", "1G")
    with pytest.raises(hl.RuntimeError, match="TILEWRIGHT_CACHE_MB is `1G`"):
        hl.lambda_func(x, x).realize([1])


def test_its_usual_place(tmp_path, monkeypatch):
    monkeypatch.delenv("TILEWRIGHT_CACHE_DIR")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    run()
    assert list(tmp_path.glob(".cache/tilewright/code-*/*"))
