"""Runs clang-tidy on C++ files: tidy.py BUILD_FOLDER FILE...

Most of clang-tidy's time goes on headers, so the files of a target are checked as one text. They
are pasted together, since several checks pass over whatever is included.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# A change of macros makes readability-duplicate-include forget the includes before it.
SEPARATOR = "\n#undef TILEWRIGHT_NEXT_FILE\n"


def group(build: Path, files: list[Path]) -> list[tuple[list[Path], list[str]]]:
    """Gives the files that can be checked together, with their flags, the longest first."""
    database = json.loads((build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in database}
    groups: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    alone: list[tuple[list[Path], list[str]]] = []
    for file in files:
        # Test files reuse each other's names.
        if file not in commands or file.name.endswith("_test.cpp"):
            alone.append(([file], []))
            continue
        _compiler, *flags, _o, output, _c, _source = shlex.split(commands[file])
        target = output.partition(".dir/")[0]
        groups[(target, *flags, f"-iquote{file.parent}")].append(file)
    joined = [(members, list(key[1:])) for key, members in groups.items()]
    return sorted(joined + alone, key=lambda job: -sum(file.stat().st_size for file in job[0]))


def tidy(*arguments: str | Path) -> tuple[bool, str]:
    command = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy", *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return done.returncode == 0, done.stdout


def check(build: Path, files: list[Path], flags: list[str]) -> tuple[bool, str]:
    """Gives whether the files pass, and the findings, placed in the files themselves."""
    if len(files) == 1:
        return tidy("-p", build, files[0])

    texts = [file.read_text() + SEPARATOR for file in files]
    places = [
        f"{file}:{line + 1}"
        for file, text in zip(files, texts, strict=True)
        for line in range(text.count("\n"))
    ]
    whole = build / "tidy" / files[0].relative_to(Path.cwd())
    whole.parent.mkdir(parents=True, exist_ok=True)
    whole.write_text("".join(texts))
    passed, findings = tidy(whole, "--", *flags)
    place = re.escape(str(whole)) + r":(\d+)"
    return passed, re.sub(place, lambda match: places[int(match[1]) - 1], findings)


def main() -> int:
    build, *files = (Path(word).resolve() for word in sys.argv[1:])
    status = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for passed, findings in pool.map(lambda job: check(build, *job), group(build, files)):
            if not passed:
                print(findings, end="", flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
