"""Runs the benchmark programs."""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .runs import Part, ReportError, read_run

CHECKOUT = Path(__file__).resolve().parents[2]


def _commit() -> str:
    if not (CHECKOUT / ".git").exists():
        return "unknown"
    command = ["git", "-C", str(CHECKOUT), "describe", "--always", "--dirty"]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout.strip() or "unknown"


def _processor() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return name[1] if name else "CPU"


def measure(programs: Path, names: list[str], flags: list[str]) -> Iterator[Part | ReportError]:
    """A part for each name, or what went wrong with it. `batch` is that part of bench_grm."""
    commit, processor = _commit(), _processor()
    for name in names:
        command = (
            [str(programs / "bench_grm"), "--only", "batch"] if name == "batch" else [str(programs / f"bench_{name}")]
        )
        with tempfile.TemporaryDirectory() as folder:
            result = Path(folder) / "result.json"
            outputs = ["--table", f"{folder}/table.tsv", f"--benchmark_out={result}"]
            status = subprocess.run([*command, *flags, *outputs], stdout=sys.stderr).returncode
            try:
                (part,) = read_run([result])
            except (ReportError, FileNotFoundError):
                yield ReportError(f"{' '.join(command)} ended with status {status} and no results")
                continue
        part.commit = commit
        part.host = part.host.replace("CPU", processor, 1)
        yield part
