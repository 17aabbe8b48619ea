import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import check_includes


def check(source, text, parts=check_includes.MAY_USE):
    """Runs the check on a project that is empty but for `text` in `source`."""
    with tempfile.TemporaryDirectory() as root:
        files = {f"{part}/part.hpp": "" for part in parts} | {source: text}
        for name, content in files.items():
            path = Path(root, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
        command = [sys.executable, check_includes.__file__, root]
        return subprocess.run(command, capture_output=True, text=True)


class CheckIncludesTest(unittest.TestCase):
    def test_allowed_includes_pass(self):
        for source, included in [
            ("evo/a.cpp", "<vector>"),
            ("gpu/a.cpp", '"part.hpp"'),
            ("store/a.cpp", '"evo/search/search.hpp"'),
            ("daemon/a.cpp", '"gpu/protocol/binary.hpp"'),
            ("cli/a.cpp", '"util/nearest_name.hpp"'),
            ("tests/a.cpp", '"gpu/cuda/device.hpp"'),
        ]:
            with self.subTest(source=source):
                self.assertEqual(check(source, f"#include {included}").returncode, 0)

    def test_forbidden_includes_fail_with_their_line(self):
        for source, included in [
            ("evo/search/a.hpp", '"store/part.hpp"'),
            ("evo/a.cpp", '"../store/part.hpp"'),
            ("store/a.cpp", "<daemon/part.hpp>"),
            ("gpu/a.cu", '"tests/support/harness.hpp"'),
            ("daemon/a.cpp", '"gpu/cuda/device.hpp"'),
            ("daemon/a.cpp", '"gpu/protocol/../cuda/device.hpp"'),
            ("cli/a.cpp", '"evo/problem/workloads.hpp"'),
        ]:
            with self.subTest(source=source, included=included):
                result = check(source, f"\n# include {included}")
                self.assertEqual(result.returncode, 1)
                self.assertIn(f"{source}:2: ", result.stderr)

    def test_redundant_lines_fail_until_they_are_used(self):
        for line, use in [("using a::B;", "B b;"), ("namespace fs = std::f;", "fs::path p;")]:
            with self.subTest(line=line):
                self.assertIn("is never used", check("tests/a.cpp", f"{line}\nc::B b;").stderr)
                self.assertEqual(check("tests/a.cpp", f"{line}\n{use}").returncode, 0)
        twice = check("evo/a.cpp", "#include <map>\n\n#include <map>")
        self.assertIn("evo/a.cpp:3: map is included twice", twice.stderr)

    def test_the_wrong_root_fails(self):
        self.assertIn("has no sources", check("a.cpp", "", parts=[]).stderr)
