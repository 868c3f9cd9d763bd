"""scripts/report, on results that are made up here and on those of the quick benchmarks."""

import base64
import json
import os
import re
import subprocess
import xml.etree.ElementTree as ElementTree
from html.parser import HTMLParser
from pathlib import Path

from support import BITKIN, ROOT, CommandTest, python_with_matplotlib

PYTHON = python_with_matplotlib()
HOSTILE = '<img src=x onerror="1"> | $x^$ [a](b) &amp; *'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.rows, self.pictures, self.links, self.text = set(), [], [], [], ""
        self.in_cell = False
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]
        self.in_cell = tag == "td"
        if tag == "tr":
            self.rows.append([])
        elif tag == "td":
            self.rows[-1].append("")
        elif tag == "img":
            self.pictures.append(base64.b64decode(dict(attributes)["src"].partition(",")[2]).decode())

    def handle_endtag(self, tag):
        self.in_cell = False

    def handle_data(self, data):
        self.text += data
        if self.in_cell:
            self.rows[-1][-1] += data


def texts_of(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def case(name, *times, label="", trouble="", **counters):
    return {"name": name, "times_ms": times, "counters": counters, "label": label, "trouble": trouble}


class ReportTest(CommandTest):
    def setUp(self):
        super().setUp()
        if not PYTHON:
            self.skipTest("matplotlib is not installed")

    def save(self, name, program, *cases, setup="bitkin; NVIDIA H100; 10000 samples x 1000000 variants"):
        part = {"program": program, "setup": setup, "host": "a host", "date": "2000-01-01", "commit": "abc"}
        self.write(name, json.dumps({"bitkin_run_format": 1, "parts": [{**part, "cases": cases}]}))
        return name

    def report(self, *arguments, status=0):
        environment = {**os.environ, "PYTHONPATH": str(ROOT / "benchmarks")}
        command = [PYTHON, "-B", "-m", "report", *arguments]
        run = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        self.assertEqual(run.returncode, status, run.stderr)
        self.assertNotIn("Traceback", run.stderr)
        return run.stderr

    def page(self, *arguments, status=0):
        self.report(*arguments, status=status)
        page = Page(self.read("report/report.html").decode())
        self.assertEqual([link for link in page.links if not link.startswith(("#", "data:"))], [])
        return page

    def files(self, folder="report"):
        return {path.name: path.read_bytes() for path in (self.folder / folder).glob("*.*")}


class MadeUp(ReportTest):
    def test_a_result_stands_beside_its_peer_and_ceiling(self):
        ours = case("device/raw/wgmma", 30, 24, 23, target_ms=25)
        peers = [case(f"baseline/cublas_int8/{band}", ms) for band, ms in ((1, 96), (2, 72))]
        page = self.page("--from", self.save("a", "grm", ours, *peers))
        expected = ["24.0", "cuBLAS int8", "72.0", "3.00×", "tensor cores", "19.4", "81%"]
        self.assertIn(["device/raw/wgmma", *expected], page.rows)

    def test_the_first_screen_has_each_job_with_its_peer_and_limit(self):
        times = {"a/8_columns/plan": 1, "a/8_columns/cusparse_alg1": 9, "a/8_columns/cusparse_alg2": 2}
        times |= {"b/8_columns/plan": 4, "b/8_columns/cusparse_alg1": 32}
        self.save("a", "spmv", *(case(name, ms, least_csr_bytes=1e9) for name, ms in times.items()))
        self.save("b", "drift", case("genomes", 5), case("copy", 4, bytes=8e9))
        page = self.page("--from", "a", "b")
        sparse = ["Sparse matrix times 8 columns, mean of 2", "2.00", "cuSPARSE", "8.00", "4.00×"]
        genomes = ["A generation of genomes", "5.00", "", "", ""]
        self.assertEqual(page.rows[1:3], [[*sparse, "memory", "0.500", "25%"], [*genomes, "memory", "4.00", "80%"]])
        self.assertIn("cuSPARSE, 4.00×", texts_of(page.pictures[0]))

    def test_sparse_products_are_averaged_over_each_kind_of_peer(self):
        times = {"a": (1, 8, 2), "b": (2, 4, 9)}
        names = ("plan", "cusparse_csr_alg1", "cusparse_sell")
        cases = [case(f"{matrix}/float/{name}", ms) for matrix in times for name, ms in zip(names, times[matrix])]
        page = self.page("--from", self.save("a", "spmv", *cases, case("a/float/build", 30, copies=0.5)))
        self.assertIn(["a", "1.00", "8.00", "2.00", "2.00×", "30.0×", "0.500"], page.rows)
        self.assertIn("2.00× over the best peer and 4.00× over cuSPARSE's CSR", page.text)

    def test_the_best_setting_is_named_and_framed(self):
        cases = [
            case(f"sweep/{kernel}/tile:{tile}/streams:{streams}", ms + tile / 512 + streams, label=f"--{kernel}{tile}")
            for kernel, ms in (("slow", 90), ("fast", 60))
            for tile in (1024, 512)
            for streams in (4, 2)
        ]
        page = self.page("--from", self.save("a", "grm", *cases))
        self.assertIn("takes 63.0 ms: --fast512", page.text)
        self.assertEqual(re.findall(r'id="best-(\d)"', page.pictures[0]), ["1"])
        self.assertEqual([text for text in texts_of(page.pictures[0]) if "." in text], ["93.0", "63.0", "94.0", "64.0"])

    def test_several_executions_get_titles(self):
        self.save("a", "grm", case("device/gcta", 1), case("sweep/only/tile:512/streams:4", 1))
        self.save("b", "grm", case("batch/sparse", 1), setup="bitkin; CPU")
        self.assertEqual(len(self.page("--from", "a", "b").pictures), 1)
        titles = re.findall("(?m)^### (.*)", self.read("report/report.md").decode())
        self.assertEqual(titles, ["Library calls, sweep at 10,000 × 1,000,000", "Batch jobs"])

    def test_executions_that_divide_the_cases_share_a_table(self):
        self.save("a", "grm", case("batch/sparse", 1))
        self.save("b", "grm", case("batch/samples", 2))
        self.save("c", "grm", case("batch/samples", 3), setup="bitkin; CPU")
        for files, tables in (("ab", 1), ("abb", 2), ("ac", 2)):
            with self.subTest(files):
                page = self.page("--from", *files)
                self.assertEqual(page.text.count("Measured with"), tables)
                self.assertEqual(sum(row[0].startswith("batch/") for row in page.rows if row), len(files))

    def test_the_reader_stands_beside_a_named_scipy(self):
        page = self.page("--from", self.save("a", "spmv", case("read", 2, rival_ms=3, label="beside SciPy 1.18")))
        self.assertIn(["2.00", "3.00", "1.50×", "beside SciPy 1.18"], page.rows)

    def test_changes_beyond_noise_and_missing_cases(self):
        earlier = {"same": (10, 11), "noisy": (8, 12), "slower": (10, 11), "faster": (10,), "gone": (1,), "bad": (1,)}
        now = {"same": (11.1, 10.9), "noisy": (11, 20), "slower": (20, 22), "faster": (5, 5), "new": (1,)}
        self.save("a", "grm", *(case(name, *times) for name, times in earlier.items()))
        self.save("b", "grm", *(case(name, *times) for name, times in now.items()), case("bad", trouble="FAILED: why"))
        rows = [row[1:] for row in self.page("--from", "b", "--against", "a", status=1).rows if row[:1] == ["grm"]]
        changes = [["slower", "10.5", "21.0", "+100%"], ["faster", "10.0", "5.00", "-50%"]]
        self.assertEqual(rows[-5:], [*changes, ["gone", "not run"], ["bad", "FAILED: why"], ["new", "new"]])
        self.assertEqual([row for row in rows if row[0] in ("same", "noisy")], [])

    def test_other_sizes_are_not_compared(self):
        self.save("a", "grm", case("one", 100))
        self.save("b", "grm", case("one", 1), setup="bitkin; CPU; 10 samples x 10 variants")
        self.assertIn(["grm", "one at 10 × 10", "at another size"], self.page("--from", "b", "--against", "a").rows)
        self.save("c", "grm", case("one", 2), setup="bitkin; CPU; 10 samples x 10 variants")
        rows = self.page("--from", "b", "--against", "a", "c").rows
        self.assertIn(["grm", "one at 10 × 10", "2.00", "1.00", "-50%"], rows)
        self.assertIn(["grm", "one at 10,000 × 1,000,000", "not run"], rows)

    def test_a_case_that_names_its_size_is_compared_whatever_the_others_have(self):
        name = "command/cpu/gcta/3000x40000"
        self.save("a", "grm", case(name, 4))
        self.save("b", "grm", case(name, 1), setup="bitkin; CPU; 10 samples x 10 variants")
        self.assertIn(["grm", name, "4.00", "1.00", "-75%"], self.page("--from", "b", "--against", "a").rows)

    def test_names_stay_text(self):
        cases = [case(f"{HOSTILE}/float/{form}", 1, entries=5) for form in ("plan", HOSTILE)]
        page = self.page("--from", self.save("a", "spmv", *cases, setup=f"{HOSTILE}\n# A; \ud800"))
        self.assertEqual(len(page.pictures), 1)
        self.assertIn(HOSTILE, [row[0] for row in page.rows if row])
        self.assertEqual(texts_of(page.pictures[0]).count(HOSTILE), 2)
        markdown = self.read("report/report.md").decode()
        self.assertIn(r'| \<img src=x onerror="1"\> \| \$x^\$ \[a\](b) \&amp; \* |', markdown)
        self.assertNotRegex(markdown, r"(?m)[^\\]<img|^# A")

    def test_a_file_as_windows_saves_it_gives_the_same_report(self):
        self.report("--from", self.save("a", "grm", case("one", 1, label="µ")), "--out", "plain")
        text = json.dumps(json.loads(self.read("a")), indent=1, ensure_ascii=False).replace("\n", "\r\n")
        for encoding in ("utf-8-sig", "utf-16"):
            self.write("b", text.encode(encoding))
            self.report("--from", "b")
            self.assertEqual(self.files(), self.files("plain"))

    def test_each_program_gets_its_own_flags(self):
        for name in ("grm", "spmv", "drift"):
            self.write_script(f"bench_{name}", f'echo {name} "$@" >>calls')
        self.write("scipy.py", "")
        flags = ["--samples", "30", "--variants", "40", "--runs", "2", "--only", "grm", "batch", "spmv", "drift"]
        self.report("--programs", self.folder, *flags, status=2)
        grm, batch, spmv, drift = (call.partition(" --table")[0] for call in self.read("calls").decode().splitlines())
        self.assertEqual(grm, "grm --samples=30 --variants=40 --runs=2")
        self.assertEqual(batch, "grm --only batch --runs=2")
        self.assertRegex(spmv, r"^spmv --scipy \S*python\S* --runs=2$")
        self.assertEqual(drift, "drift --runs=2")

    def test_a_bad_file_is_named_and_leaves_the_last_report(self):
        self.report("--from", self.save("good", "grm", case("one", 1)))
        before, good = self.files(), self.read("good").decode()
        for text, words in (
            (good[:-9], "cannot read bad"),
            ("[]", "cannot read bad"),
            ("{}", "bad is not from bitkin's benchmarks"),
            (good.replace('format": 1', 'format": 2'), "format 2"),
            (good.replace('"grm"', '"other"'), "'other'"),
            (good.replace("[1]", "[NaN]"), "not a measurement"),
        ):
            self.write("bad", text)
            self.assertIn(words, self.report("--from", "bad", status=2))
        self.assertIn("absent", self.report("--from", "good", "--against", "absent", status=2))
        self.assertEqual(self.files(), before)


class Measured(ReportTest):
    def test_the_quick_runs_of_all_programs(self):
        programs = sorted(Path(BITKIN).parent.glob("bench_*"))
        results = [program.parents[1] / "benchmarks" / f"{program.name}.json" for program in programs]
        if not results or not all(result.exists() for result in results):
            self.skipTest("ctest has not run the quick benchmarks")
        page = self.page("--from", *results)
        titles = " ".join(text for picture in page.pictures for text in texts_of(picture) if text)
        for title in ("The sweep", "Transfer rate by size", "A product in double", "Drift rate by population"):
            self.assertIn(title, titles)
        self.assertIn("Kokkos", page.text)
        self.assertNotIn("Not run", page.text)
        self.report("--from", "report", "--out", "again")
        self.assertEqual(self.files("again"), self.files())

    def test_the_report_has_the_times_of_the_table(self):
        program = Path(BITKIN).with_name("bench_transfer")
        flags = ["--bytes", "1KiB", "--runs", "2", "--benchmark_filter=Upload", "--table", "t", "--benchmark_out=j"]
        subprocess.run([program, *flags], cwd=self.folder, check=True, capture_output=True)
        self.report("--from", "j")
        (part,) = json.loads(self.read("report/run.json"))["parts"]
        table = {row[0]: row[4] for line in self.read("t").decode().splitlines()[3:] if (row := line.split("\t"))[4]}
        self.assertIn("Upload/1024/bitkin", table)
        for name, times in table.items():
            (shown,) = (one["times_ms"] for one in part["cases"] if one["name"] == name)
            self.assert_close([ms / float(time) for ms, time in zip(shown, times.split(","))], [1, 1], 1e-4)

    def test_the_manual_shows_what_its_run_gives(self):
        for folder in (ROOT / "docs/report", ROOT / "docs/report/cpu"):
            self.report("--from", folder)
            ours, shown = self.files(), self.files(folder)
            self.assertEqual(shown["report.md"].decode(), ours["report.md"].decode())
            # A picture's bytes depend on matplotlib's version.
            self.assertEqual(shown.keys() | {"report.html"}, ours.keys())

    def test_it_runs_a_program(self):
        flags = ["--quick", "--runs", "1", "--programs", Path(BITKIN).parent]
        self.assertIn("Best sort", self.page(*flags, "--only", "assoc").text)
        before = self.files()
        self.assertIn("no results", self.report(*flags, "--only", "assoc", "--device", "99", status=2))
        self.assertEqual(self.files(), before)
