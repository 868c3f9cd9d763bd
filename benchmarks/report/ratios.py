"""Table cells that compare two figures. A cell is empty if either figure is missing."""

from __future__ import annotations

from .document import number


def ratio(above: float | None, below: float | None) -> str:
    return number(above / below, "×") if above and below else ""


def share(above: float | None, below: float | None) -> str:
    return f"{above / below:.0%}" if above and below else ""


def billions_per_second(count: float | None, ms: float | None) -> float | None:
    return count / ms / 1e6 if count and ms else None


def ms_to_move(byte_count: float | None, gigabytes_per_second: float | None) -> float | None:
    return byte_count / gigabytes_per_second / 1e6 if byte_count and gigabytes_per_second else None
