"""No unit of C++ or Python depends on itself. The build keeps the folders in order, and this their files."""

import ast
import graphlib
import re
import unittest
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Cycles(unittest.TestCase):
    def assert_acyclic(self, graph):
        self.assertGreater(sum(map(len, graph.values())), 10)
        graphlib.TopologicalSorter({unit: used - {unit} for unit, used in graph.items()}).prepare()

    def test_headers_with_their_sources(self):
        graph = defaultdict(set)
        for layer in ["tasks", "scheduler", "codelets", "runtime", "fft3d", "bench", "cli"]:
            for path in (ROOT / layer).rglob("*.[ch]pp"):
                unit = str(path.relative_to(ROOT).with_suffix(""))
                graph[unit] |= set(re.findall(r'#include "(.+)\.hpp"', path.read_text()))
        self.assert_acyclic(graph)

    def test_python_modules(self):
        graph = defaultdict(set)
        for path in (ROOT / "bindings/python/poolfft").glob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.ImportFrom) and node.level == 1:
                    graph[path.stem] |= {node.module} if node.module else {name.name for name in node.names}
        self.assert_acyclic(graph)


if __name__ == "__main__":
    unittest.main()
