"""Programs outside the checkout. BITKIN_BUILD is a build folder, whose compiler and Kokkos they take."""

import gzip
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("BITKIN_BUILD", ROOT / "build"))
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
CMAKE = CACHE["CMAKE_COMMAND"]


class ProjectTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def call(self, *words, fails=False):
        run = subprocess.run(words, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.assertEqual(run.returncode != 0, fails, run.stdout)
        return run.stdout

    def build(self, project, *options):
        compiler = f"-DCMAKE_CXX_COMPILER={CACHE['CMAKE_CXX_COMPILER']}"
        self.call(CMAKE, "-S", project, "-B", "build", "-G", CACHE["CMAKE_GENERATOR"], compiler, *options)
        self.call(CMAKE, "--build", "build", "--parallel", str(len(os.sched_getaffinity(0))))


class Installed(ProjectTest):
    def unpack(self):
        self.call(CACHE["CMAKE_CPACK_COMMAND"], "--config", BUILD / "CPackConfig.cmake", "-B", "packed")
        (archive,) = (self.folder / "packed").glob("bitkin-*.tar.gz")
        with tarfile.open(archive) as members:
            self.assertFalse([member.name for member in members if member.issym()])
        self.call("tar", "-xf", archive)
        (top,) = self.folder.glob("bitkin-*")
        shutil.rmtree(archive.parent)
        return top.rename(self.folder / "moved here")

    def test_the_command_runs_from_anywhere(self):
        self.call(CMAKE, "--install", BUILD, "--prefix", "first")
        for prefix in (self.unpack(), (self.folder / "first").rename(self.folder / "second")):
            self.call(prefix / "bin/bitkin", "grm", "--bfile", ROOT / "examples/data/cohort", "--out", prefix / "out")
            self.assertEqual((prefix / "out.grm.bin").stat().st_size, 4 * 100 * 101 // 2)

    def test_a_program_finds_the_package_and_each_header_compiles_alone(self):
        prefix = self.unpack()
        for path in prefix.glob("lib*/cmake/bitkin/*"):
            for place in (ROOT, BUILD, CACHE["HTSLIB_LIBRARY"]):
                self.assertNotIn(str(place), path.read_text(), path)

        project = shutil.copytree(HERE / "installed", self.folder / "project")
        (project / "alone").mkdir()
        for header in (prefix / "include").rglob("*.hpp"):
            name = header.relative_to(prefix / "include").as_posix()
            (project / "alone" / f"{name.replace('/', '-')}.cpp").write_text(f"#include <{name}>\n")
        self.build(project, f"-DCMAKE_PREFIX_PATH={prefix}")

        matrix = b"%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 2\n1 2 1\n2 2 3\n"
        (self.folder / "matrix.mtx.gz").write_bytes(gzip.compress(matrix))
        for suffix in ("bed", "bim", "fam"):
            shutil.copy(ROOT / f"examples/data/cohort.{suffix}", self.folder)
        self.call("build/my_program")
        # The package must not need the build folder, even if its Kokkos was built there.
        self.assertNotIn(str(BUILD), (self.folder / "build/CMakeCache.txt").read_text())

        with (prefix / "include/bitkin/version.hpp").open("a") as header:
            header.write("inline void planted() { int unused; }\n")
        self.assertIn("unused", self.call(CMAKE, "--build", "build", "--target", "headers_alone", fails=True))


class Embedded(ProjectTest):
    def repository(self):
        """Of the sources as they are now, committed or not."""
        folder = self.folder / "repository"
        for name in ("cmake", "core", "include", "io", "worklets"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("CMakeLists.txt", "LICENSE"):
            shutil.copy(ROOT / name, folder)
        git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
        for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Sources"]):
            self.call(*git, *words)
        return folder

    def test_fetch_content_and_add_subdirectory(self):
        project = shutil.copytree(HERE / "embedding", self.folder / "project")
        shutil.copy(ROOT / "examples/grm_in_memory.cpp", project)
        fetched = self.folder / "build/_deps/bitkin-src"
        # PTX alone compiles soonest.
        cuda = [f"-DBITKIN_CUDA={CACHE['BITKIN_CUDA']}", "-DBITKIN_CUDA_ARCHITECTURES=75-virtual"]
        kokkos = [f"-D{name}={CACHE[name]}" for name in ("Kokkos_DIR", "KokkosKernels_DIR")]
        for way in (f"-Dbitkin_url={self.repository().as_uri()}", f"-Dbitkin_folder={fetched}"):
            with self.subTest(way):
                self.build(project, way, *cuda, *kokkos)
                self.assertIn("G(0, 2) = -1.42857,", self.call("build/my_program"))
                self.assertFalse((self.folder / "build/CPackConfig.cmake").exists())
                for name in ("CMakeCache.txt", "my_program"):
                    (self.folder / "build" / name).unlink()
