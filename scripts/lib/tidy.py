"""tidy.py BUILD_FOLDER JOBS NANOBIND_HEADERS: runs clang-tidy on a build and on the Python extension.

clang-tidy spends nine tenths of its time in library headers. So sources with the same flags are checked as
one unit, and those whose private names clash there move to a further unit.
"""

import json
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PARSE_ONLY = "--checks=-*,bugprone-no-escape"
# These shape only the machine code, and so need not keep sources apart.
CODE_FLAGS = ("-O", "-g", "-fPI", "-fvisibility", "-ffp-contract", "-fopenmp-simd", "-fno-sanitize")

Flags = tuple[str, ...]


def sources_by_flags(build_folder: Path) -> dict[Flags, list[str]]:
    groups: dict[Flags, list[str]] = defaultdict(list)
    for entry in json.loads((build_folder / "compile_commands.json").read_text()):
        if entry["file"].endswith((".c", ".cpp", "_cxx.cxx")):
            words = shlex.split(entry["command"])
            flags = tuple(word for word in words[1 : words.index("-o")] if not word.startswith(CODE_FLAGS))
            if entry["file"] not in groups[flags]:
                groups[flags].append(entry["file"])
    return groups


def python_extension(groups: dict[Flags, list[str]], nanobind_headers: str) -> dict[Flags, list[str]]:
    """Only pip builds it. It sees the same headers as the C interface, and Python's."""
    flags = next(flags for flags, sources in groups.items() if "/poolfft_c.dir/" in sources[0])
    flags += ("-isystem", nanobind_headers, "-isystem", sysconfig.get_path("include"))
    return {flags: [str(ROOT / "bindings/python/native/module.cpp")]}


def run_tidy(sources: list[str], flags: Flags, *options: str) -> subprocess.CompletedProcess[str]:
    with tempfile.NamedTemporaryFile("w", suffix=Path(sources[0]).suffix) as unit:
        unit.writelines(f'#include "{source}"  // NOLINT\n' for source in sources)
        unit.flush()
        command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", *options, unit.name]
        # Warnings are the real compiler's business.
        command += ["--", *flags, "-w", "-ferror-limit=0"]
        return subprocess.run(command, capture_output=True, text=True)


def clashing_sources(sources: list[str], flags: Flags) -> list[str]:
    """Those to take out of a unit that does not compile. The first stays, so that no unit is empty."""
    if len(sources) == 1:
        return []
    result = run_tidy(sources, flags, PARSE_ONLY)
    if result.returncode == 0:
        return []
    blamed = set(re.findall(r"^(.+?):\d+:\d+: error:", result.stdout, re.MULTILINE))
    return [source for source in sources[1:] if source in blamed] or sources[len(sources) // 2 :]


def check(flags: Flags, sources: list[str]) -> bool:
    later: list[str] = []
    while clashing := clashing_sources(sources, flags):
        later += clashing
        sources = [source for source in sources if source not in clashing]
    result = run_tidy(sources, flags)
    passed = result.returncode == 0
    if not passed:
        print(result.stdout or result.stderr, flush=True)
    return (not later or check(flags, later)) and passed


def main() -> int:
    groups = sources_by_flags(Path(sys.argv[1]))
    groups |= python_extension(groups, sys.argv[3])
    largest_first = sorted(groups, key=lambda flags: -len(groups[flags]))
    with ThreadPoolExecutor(int(sys.argv[2])) as pool:
        verdicts = list(pool.map(lambda flags: check(flags, groups[flags]), largest_first))
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
