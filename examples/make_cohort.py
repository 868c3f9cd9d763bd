"""Writes the made-up cohort in examples/data: python3 examples/make_cohort.py examples/data/cohort"""

import random
import sys
from pathlib import Path

FAMILIES = 20
CHILDREN = 3
VARIANTS = 2000
MISSING_RATE = 0.01
BED_CODE_OF_COPIES = (3, 2, 0)
BED_MISSING = 1


def fam_lines() -> list[str]:
    lines = []
    for family in range(1, FAMILIES + 1):
        father, mother = f"father{family}", f"mother{family}"
        lines += [f"fam{family} {father} 0 0 1 -9\n", f"fam{family} {mother} 0 0 2 -9\n"]
        lines += [f"fam{family} child{family}_{c + 1} {father} {mother} {1 + c % 2} -9\n" for c in range(CHILDREN)]
    return lines


def bed_row(draw: random.Random) -> bytes:
    """One unlinked variant: parents from the population, children from their parents."""
    frequency = 0.05 + 0.45 * draw.random()
    copies: list[int] = []
    for _ in range(FAMILIES):
        parents = [sum(draw.random() < frequency for _ in range(2)) for _ in range(2)]
        copies += parents + [sum(draw.random() < parent / 2 for parent in parents) for _ in range(CHILDREN)]
    codes = [BED_MISSING if draw.random() < MISSING_RATE else BED_CODE_OF_COPIES[c] for c in copies]
    return bytes(sum(code << 2 * f for f, code in enumerate(codes[i : i + 4])) for i in range(0, len(codes), 4))


def main(prefix: str) -> None:
    draw = random.Random(1)
    bim = (f"{1 + v * 22 // VARIANTS}\tsnp{v + 1}\t0\t{1000 * (v + 1)}\tA\tG\n" for v in range(VARIANTS))
    Path(prefix + ".fam").write_text("".join(fam_lines()))
    Path(prefix + ".bim").write_text("".join(bim))
    Path(prefix + ".bed").write_bytes(b"\x6c\x1b\x01" + b"".join(bed_row(draw) for _ in range(VARIANTS)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
