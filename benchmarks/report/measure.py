"""Runs the benchmark programs."""

from __future__ import annotations

import importlib.util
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


def measure(programs: Path, names: list[str], flags: list[str], grm_size: list[str]) -> Iterator[Part | ReportError]:
    """Yields a result or an error for each program. The name `batch` stands for bench_grm --only batch."""
    commit, processor = _commit(), _processor()
    own_flags = {
        "grm": grm_size,
        "batch": ["--only", "batch"],
        "spmv": ["--scipy", sys.executable] if importlib.util.find_spec("scipy") else [],
    }
    for name in names:
        command = [str(programs / f"bench_{'grm' if name == 'batch' else name}"), *own_flags.get(name, [])]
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
