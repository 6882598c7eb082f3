"""names.py POOLFFT LIBRARY [--add]: fails if a name in names.txt is gone. --add lists the new ones there too.

A line is a name with all that callers rely on: a value, a signature, or a place among fields or arguments.
"""

import ast
import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path

LIST = Path(__file__).with_name("names.txt")
BINDINGS = Path(__file__).resolve().parents[2] / "bindings"


def c_names(library):
    header = re.sub(r"//.*|#.*", "", (BINDINGS / "c/include/poolfft.h").read_text())
    header = " ".join(header.split())
    for name, value in re.findall(r"(POOLFFT_\w+) = (\d+)", header):
        yield f"{name} = {value}"
    for name, fields in re.findall(r"typedef struct (\w+) \{(.*?)\}", header):
        for place, field in enumerate(fields.split(";")[:-1]):
            yield f"{name} {place}: {field.strip()}"
    for declaration, name in re.findall(r"(?<=; )([\w* ]+ \(?\*?(poolfft_\w+)\)?\([^)]*\))", header):
        if declaration.startswith("typedef") or hasattr(library, name):
            yield declaration


def fortran_names():
    sources = {}
    for path in (BINDINGS / "fortran").glob("*.f90"):
        sources[path.name] = re.sub(r"&\s*", "", re.sub(r"!.*", "", path.read_text()))
    exported = re.findall(r"\w+", " ".join(re.findall(r"only:(.*)", sources["poolfft.f90"])))
    yield from exported
    for text in sources.values():
        for name, body in re.findall(r"(?s)\btype(?:, extends\(\w+\))? :: (\w+)\n(.*?)end type", text):
            if name not in exported or re.match(r"\s*private\n", body):
                continue
            lines = [
                line.split("::")[1] for line in body.splitlines() if re.match(r"(?!.*private).*::", line)
            ]
            for member in re.findall(r"(?:^|,) (\w+)", re.sub(r"\(.*?\)|=> .*", "", "\n".join(lines)), re.M):
                found = re.search(rf"(?:subroutine|function) {member}\(\w+, (.*?)\)", text)
                yield f"{name}%{member}"
                for place, argument in enumerate(found[1].split(", ") if found else []):
                    yield f"{name}%{member} {place}: {argument}"


def python_arguments(name, function):
    yield name
    for place, argument in enumerate(function.args.args):
        if argument.arg != "self":
            yield f"{name} {place}: {argument.arg}"
    for argument in function.args.kwonlyargs:
        yield f"{name} {argument.arg}="


def python_members(definition):
    for member in definition.body:
        if isinstance(member, ast.AnnAssign) and not member.target.id.startswith("_"):
            yield f"{definition.name}.{member.target.id}"
        if isinstance(member, ast.FunctionDef) and re.match(r"__init__|[a-z]", member.name):
            yield from python_arguments(f"{definition.name}.{member.name}", member)
        if isinstance(member, ast.FunctionDef):
            for attribute in re.findall(r"self\.([a-z]\w*)(?:: \w+)? = ", ast.unparse(member)):
                yield f"{definition.name}.{attribute}"


def python_names():
    package = BINDINGS / "python/poolfft"
    exported = re.findall(r'^    "(\w+)",', (package / "__init__.py").read_text(), re.M)
    yield from exported
    for option in re.findall(r'"(\w+)", &RuntimeOptions::', (package / "../native/module.cpp").read_text()):
        yield f"Runtime.__init__ {option}="
    for path in package.glob("*.py"):
        definitions = ast.parse(path.read_text()).body
        classes = {one.name: one for one in definitions if isinstance(one, ast.ClassDef)}
        for definition in definitions:
            if getattr(definition, "name", None) not in exported:
                continue
            is_class = isinstance(definition, ast.ClassDef)
            for base in map(ast.unparse, definition.bases if is_class else []):
                if base.startswith("_") and base in classes:
                    definition.body += classes[base].body
            yield from (
                python_members(definition) if is_class else python_arguments(definition.name, definition)
            )


def output_of(*command, **variables):
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables, timeout=60)
    return result.stdout + result.stderr


def flags_in(help_text):
    return {
        flag for words in re.findall(r"^  (-\S+)", help_text, re.M) for flag in re.findall(r"--[\w-]+", words)
    }


def command_line_names(program):
    overview = output_of(program, "--help")
    yield from flags_in(overview)
    for command in re.findall(r"^  (\w+) ", overview.split("Commands:")[1], re.M):
        yield command
        for flag in flags_in(output_of(program, command, "--help")) - flags_in(overview):
            yield f"{command} {flag}"


def variables(program):
    """Each shows that it is read by quoting its value, which is neither a number, a name nor a file."""
    command = [program, "tune", "--shape=2x2x2", "--seconds=0", "--json"]
    for flag in flags_in(output_of(program, "--help")):
        name = "POOLFFT_" + flag[2:].upper().replace("-", "_")
        if "/dev/null/x" in output_of(*command, **{name: "/dev/null/x"}):
            yield name


def drop_in_names(library):
    """The C functions of FFTW and heFFTe that the libraries define, and the layer's variables."""
    build = Path(library).parents[1]
    for path in build / "fft3d/libpoolfft_fftw_mpi.so", build / "bindings/heffte/libpoolfft_heffte.so":
        yield from re.findall(r" T ((?:fftwf?|[ds]fftw|heffte)_\w+)", output_of("nm", "--dynamic", path))
    yield from re.findall(r"POOLFFT_FFTW_(?:PLANS|REPORT|CHECK)", (BINDINGS / "fftw/launch.hpp").read_text())


def main(program, library, add=None):
    kinds = {
        "c": c_names(ctypes.CDLL(library)),
        "command": command_line_names(program),
        "drop-in": drop_in_names(library),
        "fortran": fortran_names(),
        "python": python_names(),
        "variable": variables(program),
    }
    present = {f"{kind}: {name}" for kind, names in kinds.items() for name in names}
    # Only submit() makes a future.
    present = {line for line in present if "Future.__init__" not in line}
    released = set(LIST.read_text().splitlines())
    if add == "--add":
        LIST.write_text("".join(f"{line}\n" for line in sorted(released | present)))
    gone = sorted(released - present)
    return "\n".join(["These released names are gone or have changed:", *gone]) if gone else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
