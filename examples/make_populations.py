"""Writes the made-up populations in examples/data: python3 examples/make_populations.py examples/data/populations"""

import gzip
import random
import sys
from pathlib import Path

POPULATIONS = ("Coast", "Highland", "Island")
SIZE = 40
VARIANTS = 500
FST = 0.08


def main() -> None:
    draw = random.Random(1)
    names = [f"{population[0]}{number + 1}" for population in POPULATIONS for number in range(SIZE)]
    lines = ["##fileformat=VCFv4.2", "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *names])]
    for v in range(VARIANTS):
        p = draw.uniform(0.1, 0.9)
        # Balding and Nichols's model.
        frequencies = [draw.betavariate(p * (1 - FST) / FST, (1 - p) * (1 - FST) / FST) for _ in POPULATIONS]
        calls = [
            ("0/0", "0/1", "1/1")[(draw.random() < own) + (draw.random() < own)]
            for own in frequencies
            for _ in range(SIZE)
        ]
        lines.append("\t".join([f"{1 + v // 100}\t{1000 * (1 + v % 100)}\tsnp{v + 1}\tG\tA\t.\t.\t.\tGT", *calls]))
    Path(sys.argv[1] + ".vcf.gz").write_bytes(gzip.compress("\n".join([*lines, ""]).encode(), mtime=0))
    rows = [f"{name},{POPULATIONS[s // SIZE]}\n" for s, name in enumerate(names)]
    Path(sys.argv[1] + ".csv").write_text("".join(["IID,population\n", *rows]), encoding="utf-8")


if __name__ == "__main__":
    main()
