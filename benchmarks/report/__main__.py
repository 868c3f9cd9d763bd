"""Runs bitkin's benchmarks, or reads their results, and writes report.html, report.md, its pictures and run.json."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

from .contents import report
from .document import as_html, as_markdown
from .measure import CHECKOUT, measure
from .runs import PROGRAMS, Part, ReportError, read_run, run_file

FOR_ALL = ("device", "threads", "runs")
GRM_SIZE = ("samples", "variants")


def parse_flags() -> argparse.Namespace:
    example = "Example: scripts/report --quick --out new --against old"
    parser = argparse.ArgumentParser("scripts/report", description=__doc__, epilog=example)
    parser.add_argument("--out", type=Path, default=Path("report"), metavar="FOLDER", help="[report]")
    files: dict[str, Any] = {"type": Path, "nargs": "+", "metavar": "JSON"}
    parser.add_argument("--from", dest="sources", help="read run files or --benchmark_out files; run nothing", **files)
    parser.add_argument("--against", help="an earlier run, to show what changed", **files)
    running = parser.add_argument_group("running")
    running.add_argument("--quick", action="store_true", help="small sizes, which check the answers")
    running.add_argument("--only", nargs="+", choices=[*PROGRAMS, "batch"], help="[all but batch]")
    running.add_argument("--programs", type=Path, metavar="FOLDER", help="where they are [build/bin]")
    for name in FOR_ALL:
        running.add_argument(f"--{name}", help="passed on to the programs")
    for name in GRM_SIZE:
        running.add_argument(f"--{name}", help="passed on to bench_grm, whose full size takes a CPU hours")
    flags = parser.parse_args()
    if flags.sources and any(getattr(flags, name) for name in ("quick", "only", "programs", *FOR_ALL, *GRM_SIZE)):
        parser.error("--from runs nothing, so the flags for running do not go with it")
    return flags


def passed_on(flags: argparse.Namespace, names: tuple[str, ...]) -> list[str]:
    return [f"--{name}={value}" for name in names if (value := getattr(flags, name))]


def run_programs(flags: argparse.Namespace) -> tuple[list[Part], bool]:
    """Returns the results, and whether every program produced one."""
    for_all = passed_on(flags, FOR_ALL) + ["--quick"] * flags.quick
    names = flags.only or list(PROGRAMS)
    run: list[Part] = []
    for result in measure(flags.programs or CHECKOUT / "build/bin", names, for_all, passed_on(flags, GRM_SIZE)):
        if isinstance(result, ReportError):
            print(f"report: {result}", file=sys.stderr)
            continue
        run.append(result)
        # Save after each program, because a full run is long and may be interrupted.
        (flags.out / "run.json.partial").write_text(run_file(run), encoding="utf-8")
    return run, len(run) == len(names)


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / f"{name}.partial").write_text(text, encoding="utf-8")
    for name in files:
        (folder / f"{name}.partial").replace(folder / name)
    for picture in folder.glob("report-*.svg"):
        if picture.name not in files and picture.stem.removeprefix("report-").isdigit():
            picture.unlink()


def main() -> int:
    flags = parse_flags()
    try:
        earlier = read_run(flags.against) if flags.against else None
        run, is_complete = read_run(flags.sources or []), True
        flags.out.mkdir(parents=True, exist_ok=True)
        if not flags.sources:
            run, is_complete = run_programs(flags)
        if not run:
            raise ReportError("there are no results")
        blocks = report(run, earlier)
        write(flags.out, {"run.json": run_file(run), "report.html": as_html(blocks), **as_markdown(blocks)})
    except (ReportError, OSError) as error:
        print(f"report: {error}", file=sys.stderr)
        return 2
    print(f"Wrote {flags.out / 'report.html'}", file=sys.stderr)
    return 0 if is_complete and not any(case.failed for part in run for case in part.cases) else 1


if __name__ == "__main__":
    sys.exit(main())
