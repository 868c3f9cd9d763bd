"""What the manual shows in blocks of code."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from batch import MPIEXEC, OPEN_MPI_SETTINGS
from support import BITKIN, ROOT, CommandTest, python_with_matplotlib

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
# The first is what .ci/run runs; the others need a Kokkos of one's own, and a GPU.
RUN_ELSEWHERE = ("scripts/run grm --bfile examples", "cmake --preset site", "bench_grm --only sweep --kernel mma")


def blocks(language):
    pattern = re.compile(f"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [(page.name, block) for page in PAGES for block in pattern.findall(page.read_text())]


class Quotes(unittest.TestCase):
    def assert_quoted(self, language, sources):
        """Each paragraph of a block is in one of the sources, but for white space."""
        text = "".join("".join(source.read_text().split()) for source in sources)
        self.assertTrue(blocks(language))
        for page, block in blocks(language):
            for paragraph in block.split("\n\n"):
                self.assertTrue("".join(paragraph.split()) in text, f"{page}:\n{paragraph}")

    def test_the_cpp_is_compiled(self):
        self.assert_quoted(
            "cpp", [ROOT / "unittests/package/installed/manual.cpp", ROOT / "unittests/app/new_subcommand.cpp"]
        )

    def test_the_cmake_is_used(self):
        self.assert_quoted("cmake", ROOT.glob("unittests/package/*/CMakeLists.txt"))

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for link, anchor in re.findall(r"\]\((?!http)([^\s#)]*)#?([^\s)]*)\)", page.read_text()):
                target = page.parent / link if link else page
                self.assertTrue(target.exists(), f"{page.name}: {link}")
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
                anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                self.assertIn(anchor, anchors, f"{page.name}: {link}")


class Commands(CommandTest):
    def test_each_block_runs(self):
        tools = {"bitkin": BITKIN, "mpirun": MPIEXEC, "python3": python_with_matplotlib()}
        for name, path in tools.items():
            self.write_script(f"bin/{name}", f'exec "{path}" "$@"')
        # With the programs of this build, and only the quickest.
        report = f'"{ROOT}/scripts/report" "$@" --programs "{Path(BITKIN).parent}" --only assoc'
        self.write_script("scripts/report", f"PYTHON=python3 exec {report}")
        (self.folder / "scripts/run").symlink_to(BITKIN)
        (self.folder / "build").symlink_to(Path(BITKIN).parents[1])
        (self.folder / "examples").symlink_to(ROOT / "examples")
        for suffix in ("bed", "bim", "fam"):
            shutil.copy(ROOT / f"examples/data/cohort.{suffix}", self.folder / f"biobank.{suffix}")
        self.write("matrix.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 3\n")
        path = os.pathsep.join(map(str, (self.folder / "bin", Path(BITKIN).parent, os.environ["PATH"])))
        environment = {**os.environ, **OPEN_MPI_SETTINGS, "PATH": path}

        for page, block in blocks("sh"):
            if block.startswith(RUN_ELSEWHERE):
                continue
            with self.subTest(page=page, block=block):
                needs = block.replace("scripts/report", "python3")
                if lacking := [name for name, path in tools.items() if not path and name in needs]:
                    self.skipTest(f"there is no {lacking[0]} for it")
                run = subprocess.run(
                    ["bash", "-ec", block], cwd=self.folder, env=environment, capture_output=True, text=True
                )
                self.assertEqual(run.returncode, 0, run.stderr)
