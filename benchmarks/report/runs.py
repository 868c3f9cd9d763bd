"""A run of the benchmark programs, read from their JSON or from the run file that condenses it."""

from __future__ import annotations

import json
import math
import re
import statistics
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

FORMAT = 1
PROGRAMS = ("grm", "product", "transfer", "assoc", "spmv", "drift")
COUNTERS = ("target_ms", "rival_ms", "syrk_ms", "bytes", "items", "entries", "least_csr_bytes", "copies")


class ReportError(Exception):
    pass


@dataclass
class Case:
    name: str
    times_ms: list[float] = field(default_factory=list)
    counters: dict[str, float] = field(default_factory=dict)
    #: A setting's flags, or a remark.
    label: str = ""
    #: Why there are no times.
    trouble: str = ""

    @property
    def ms(self) -> float:
        return statistics.median(self.times_ms)

    @property
    def failed(self) -> bool:
        return bool(self.trouble) and not self.trouble.startswith("skipped")


@dataclass
class Part:
    """One execution of one program."""

    program: str
    setup: str
    host: str
    date: str
    commit: str
    cases: list[Case]

    @property
    def device(self) -> str:
        return "".join(self.setup.split("; ")[1:2])

    @property
    def hardware(self) -> str:
        """The device without its number or threads, which the programs word differently."""
        return re.sub(r"GPU \d+ \((.*)\)|(CPU) \(.*", r"\1\2", self.device)

    @property
    def grm_size(self) -> tuple[int, int] | None:
        size = re.search(r"(\d+) samples x (\d+) variants", self.setup)
        return (int(size[1]), int(size[2])) if size else None

    @property
    def is_quick(self) -> bool:
        return "quick sizes" in self.setup

    def timed(self, pattern: str = ".*") -> list[Case]:
        return [case for case in self.cases if case.times_ms and re.fullmatch(pattern, case.name)]

    def case(self, name: str) -> Case | None:
        return next((case for case in self.cases if case.name == name and case.times_ms), None)

    def ms(self, name: str) -> float | None:
        case = self.case(name)
        return case.ms if case else None

    def min_ms(self, start: str) -> float | None:
        return min((case.ms for case in self.cases if case.times_ms and case.name.startswith(start)), default=None)


def _number(value: Any) -> float:
    if not math.isfinite(float(value)) or float(value) < 0:
        raise ValueError(f"{value} is not a measurement")
    return float(value)


def _time(value: Any) -> float:
    if _number(value) == 0:
        raise ValueError("a time is 0")
    return float(f"{float(value):.5g}")


def _from_benchmark(content: dict[str, Any]) -> Part:
    cases: dict[str, Case] = {}
    for row in content["benchmarks"]:
        if row["run_type"] != "iteration":
            continue
        name = re.sub(r"/iterations:\d+/repeats:\d+/manual_time$", "", row["run_name"])
        case = cases.setdefault(name, Case(name))
        if row.get("error_occurred"):
            # A failed final check invalidates the earlier times.
            case.trouble, case.times_ms = str(row["error_message"]), []
        elif not case.trouble:
            case.times_ms.append(_time(row["median_ms"]))
            case.counters = {key: _number(row[key]) for key in COUNTERS if key in row}
            case.label = str(row.get("label", ""))
    context = content["context"]
    return Part(
        program=str(context["bitkin_program"]).removeprefix("bench_"),
        setup=str(context["bitkin"]),
        host=f"{context.get('processor', 'CPU')}, {context['num_cpus']} logical cores",
        date=str(context["date"])[:10],
        commit=str(context.get("commit", "unknown")),
        cases=list(cases.values()),
    )


def _from_run_file(part: dict[str, Any]) -> Part:
    cases = [
        Case(
            str(case["name"]),
            [_time(ms) for ms in case["times_ms"]],
            {key: _number(value) for key, value in case["counters"].items()},
            str(case["label"]),
            str(case["trouble"]),
        )
        for case in part["cases"]
    ]
    program, setup, host, date, commit = (str(part[key]) for key in ("program", "setup", "host", "date", "commit"))
    return Part(program, setup, host, date, commit, cases)


def _read_file(path: Path) -> list[Part]:
    try:
        content = json.loads(path.read_bytes())
        if "bitkin_run_format" not in content:
            parts = [_from_benchmark(content)]
        elif content["bitkin_run_format"] == FORMAT:
            parts = [_from_run_file(part) for part in content["parts"]]
        else:
            raise ValueError(f"it has format {content['bitkin_run_format']}, and this bitkin reads format {FORMAT}")
        for part in parts:
            if part.program not in PROGRAMS:
                raise ValueError(f"there is no program '{part.program}'")
        return parts
    except KeyError as key:
        raise ReportError(f"{path} is not from bitkin's benchmarks: it lacks {key}") from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ReportError(f"cannot read {path}: {error}") from None


def read_run(paths: Iterable[Path]) -> list[Part]:
    """A folder stands for the run file in it."""
    return [part for path in paths for part in _read_file(path / "run.json" if path.is_dir() else path)]


def run_file(parts: list[Part]) -> str:
    """Writes one line for each case, so that a diff of two files is readable."""
    text = json.dumps({"bitkin_run_format": FORMAT, "parts": [asdict(part) for part in parts]})
    return text.replace('{"name": ', '\n{"name": ').replace('{"program": ', '\n{"program": ') + "\n"
