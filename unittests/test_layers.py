"""The direction of dependencies that docs/architecture.md describes, as the #include lines show it."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PUBLIC = "include/bitkin/"
BELOW = {"core": {"core"}, "worklets": {"core", "worklets"}, "io": {"core", "worklets", "io"}}
BELOW["app"] = BELOW["examples"] = {*BELOW["io"], "app", "version.hpp"}
BELOW["python"] = {*BELOW["io"], "python", "version.hpp"}
# Every algorithm may use these two, inside and out.
SHARED_WORKLETS = {"genotype", "random"}


def layer_of(path):
    return path.removeprefix(PUBLIC).split("/")[0]


def algorithm_of(path):
    name = path.removeprefix(PUBLIC).split("/")[1].removesuffix(".hpp")
    if name == "breeding":
        return "genomes"
    return {"group_by_key": "group", "sparse_grm": "grm", "derived_grm": "grm", "inverse_grm": "grm"}.get(name, name)


def is_documented(path):
    return path.startswith(PUBLIC) and "/detail/" not in path


def fault_of(path, included):
    """Why the file may not include the other; empty if it may."""
    layer = layer_of(path)
    if layer_of(included) not in BELOW[layer]:
        return "it depends upward"
    if path.startswith(PUBLIC) and not included.startswith(PUBLIC):
        return "an installed header needs one that is not installed"
    if is_documented(included):
        return ""
    if layer == "examples":
        return "an example uses more than the documented headers"
    if layer_of(included) == "worklets" and not (
        layer == "worklets" and algorithm_of(included) in {algorithm_of(path), *SHARED_WORKLETS}
    ):
        return "it reaches into an algorithm"
    return ""


def includes():
    for folder in (*BELOW, *(PUBLIC + layer for layer in ("core", "worklets", "io"))):
        for file in (ROOT / folder).rglob("*"):
            if file.suffix in (".hpp", ".cpp", ".cu", ".cuh"):
                for private, public in re.findall(
                    r'^#include (?:"(.*)"|<bitkin/(.*)>)', file.read_text(), re.MULTILINE
                ):
                    yield file.relative_to(ROOT).as_posix(), private or PUBLIC + public


class Layers(unittest.TestCase):
    def test_every_include_is_a_file_of_the_checkout_and_points_downward(self):
        found = list(includes())
        self.assertGreater(len(found), 300)
        for path, included in found:
            self.assertTrue((ROOT / included).is_file(), f"{path}: {included}")
            self.assertEqual(fault_of(path, included), "", f"{path}: {included}")

    def test_each_rule_refuses_something(self):
        for path, included in (
            ("core/exec/timer.cpp", PUBLIC + "worklets/grm.hpp"),
            ("worklets/grm/grm.cpp", PUBLIC + "io/plink.hpp"),
            ("io/text/lines.cpp", "app/cli/command.hpp"),
            (PUBLIC + "core/timer.hpp", "core/array/arena.hpp"),
            ("examples/heat.cpp", PUBLIC + "core/detail/bits.hpp"),
            ("worklets/genomes/trait.cpp", "worklets/drift/model.hpp"),
            ("worklets/genotype/kernels.cpp", "worklets/grm/plan.hpp"),
            ("app/spmv/spmv.cpp", PUBLIC + "worklets/spmv/detail/raw.hpp"),
        ):
            self.assertNotEqual(fault_of(path, included), "", f"{path}: {included}")

    def test_the_reference_lists_every_header_outside_detail(self):
        reference = (ROOT / "docs/api.md").read_text()
        for header in (ROOT / PUBLIC).rglob("*.hpp"):
            path = header.relative_to(ROOT).as_posix()
            self.assertEqual(f"(../{path})" in reference, is_documented(path), path)
