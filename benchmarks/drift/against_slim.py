"""Compares `bitkin simulate` with SLiM: heterozygosity, the decay of linkage disequilibrium, and speed."""

import argparse
import math
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

BITKIN = Path(__file__).resolve().parents[2] / "build" / "bin" / "bitkin"
COPIES_OF_CODE = (2, None, 1, 0)
SAMPLES = 100
SITES = 201
GENERATIONS = 50
GAPS = (1, 2, 5, 10, 20, 50, 100)

# One chromosome with a marker at each position. Each founder allele is present with probability 1/2.
MODEL = """
initialize() {
    initializeMutationRate(0);
    initializeMutationType("m1", 0.5, "f", 0.0);
    m1.convertToSubstitution = F;
    initializeGenomicElementType("g1", m1, 1.0);
    initializeGenomicElement(g1, 0, M - 1);
    initializeRecombinationRate(RATE);
}
1 late() {
    sim.addSubpop("p1", N);
    p1.setCloningRate(CLONING);
    markers = p1.haplosomes[0].addNewDrawnMutation(m1, 0:(M - 1));
    for (haplosome in p1.haplosomes[1:(2 * N - 1)])
        haplosome.addMutations(markers[runif(M) < 0.5]);
    p1.haplosomes[0].removeMutations(markers[runif(M) < 0.5]);
    defineConstant("START", clock("mono"));
}
G + 1 late() {
    catn("SECONDS " + (clock("mono") - START));
    if (PRINT)
        for (one in p1.individuals)
            catn("CALLS " + paste(tabulate(one.haplosomes.mutations.position, M - 1)));
}
"""

Calls = list[list[int]]


class Programs:
    def __init__(self, bitkin: str, slim: str, folder: Path) -> None:
        self.bitkin, self.slim, self.folder = bitkin, slim, folder
        (folder / "model.slim").write_text(MODEL)

    def run_slim(self, morgans: float, seed: int, **constants: float) -> list[list[str]]:
        constants["RATE"] = (1 - math.exp(-2 * morgans / (constants["M"] - 1))) / 2
        flags = [word for name, value in constants.items() for word in ("-d", f"{name}={value}")]
        command = [self.slim, "-s", str(seed), *flags, str(self.folder / "model.slim")]
        return [line.split() for line in subprocess.check_output(command, text=True).splitlines() if line]

    def run_bitkin(self, flags: str) -> None:
        same = "simulate --quiet --device cpu --threads 1 --chromosomes 1 --min-maf 0.5"
        subprocess.run([self.bitkin, *same.split(), *flags.split(), "--out", self.folder / "out"], check=True)

    def calls_of_slim(self, cloning: float, seed: int) -> Calls:
        lines = self.run_slim(1, seed, N=SAMPLES, M=SITES, G=GENERATIONS, CLONING=cloning, PRINT=1)
        return [list(map(int, site)) for site in zip(*(line[1:] for line in lines if line[0] == "CALLS"))]

    def calls_of_bitkin(self, cloning: float, seed: int) -> Calls:
        self.run_bitkin(
            f"--samples {SAMPLES} --variants {SITES} --generations {GENERATIONS} --cloning {cloning} --seed {seed}"
        )
        bed, width = (self.folder / "out.bed").read_bytes(), (SAMPLES + 3) // 4
        rows = (int.from_bytes(bed[at : at + width], "little") for at in range(3, len(bed), width))
        return [[COPIES_OF_CODE[row >> 2 * s & 3] or 0 for s in range(SAMPLES)] for row in rows]

    def print_speed(self, samples: int, sites: int, generations: int) -> None:
        lines = self.run_slim(20, 1, N=samples, M=sites, G=generations, CLONING=0, PRINT=0)
        slim = next(float(line[1]) for line in lines if line[0] == "SECONDS")
        start = time.perf_counter()
        self.run_bitkin(f"--samples {samples} --variants {sites} --generations {generations} --cloning 0 --morgans 20")
        print(f"{samples} x {sites}, 20 Morgans, {generations} generations, one core:", end=" ")
        print(f"SLiM's generations {slim:.3g} s, bitkin's whole command {time.perf_counter() - start:.3g} s")


def measures(calls: Calls) -> dict[str, float]:
    """Returns mean 2pq, the fraction of heterozygotes, and the mean r2 between sites with a MAF of at least 5%."""
    means = [statistics.fmean(site) for site in calls]
    result = {
        "2pq": statistics.fmean(mean * (1 - mean / 2) for mean in means),
        "heterozygotes": statistics.fmean(site.count(1) / SAMPLES for site in calls),
    }
    scores = {}
    for s, (site, mean) in enumerate(zip(calls, means)):
        length = math.hypot(*(call - mean for call in site))
        if 0.1 <= mean <= 1.9 and length > 0:
            scores[s] = [(call - mean) / length for call in site]
    for gap in GAPS:
        pairs = ((scores[s], scores[s + gap]) for s in scores if s + gap in scores)
        result[f"r2 at {100 * gap / (SITES - 1):g} cM"] = statistics.fmean(
            sum(x * y for x, y in zip(a, b)) ** 2 for a, b in pairs
        )
    return result


def print_comparison(programs: Programs, cloning: float, replicates: int) -> None:
    print(f"cloning {cloning}: mean and standard error of bitkin, of SLiM, and their difference in standard errors")
    sources = (programs.calls_of_bitkin, programs.calls_of_slim)
    runs = [[measures(source(cloning, seed + 1)) for seed in range(replicates)] for source in sources]
    for name in runs[0][0]:
        ours, theirs = (statistics.NormalDist.from_samples([one[name] for one in run]) for run in runs)
        cells = (f"{dist.mean:.4f} {dist.stdev / replicates**0.5:.4f}" for dist in (ours, theirs))
        print(f"{name:16}", *cells, f"{-(ours - theirs).zscore(0) * replicates**0.5:+.1f}", sep="   ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bitkin", default=str(BITKIN))
    parser.add_argument("--slim", default="slim", help="SLiM 5")
    parser.add_argument("--replicates", type=int, default=400)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        programs = Programs(flags.bitkin, flags.slim, Path(folder))
        for cloning in (0, 0.5):
            print_comparison(programs, cloning, flags.replicates)
        programs.print_speed(1000, 2000, 50)


if __name__ == "__main__":
    main()
