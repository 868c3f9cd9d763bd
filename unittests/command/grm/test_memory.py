"""Tests of --memory and --dry-run."""

import os
import re
import subprocess

from batch import FORMATS, GRM, BatchTest


class Memory(BatchTest):
    def peak_mib(self, command):
        run = self.start(command)
        output = run.stdout.read()
        _, status, usage = os.wait4(run.pid, 0)
        run.returncode = os.waitstatus_to_exitcode(status)
        self.assertEqual(run.returncode, 0, output)
        return usage.ru_maxrss / 1024

    def digests(self):
        """A child's peak starts from this process's size, so the files are not kept in memory."""
        names = [name for name in self.names() if name != "out.log"]
        return subprocess.run(["cksum", *names], cwd=self.folder, capture_output=True, check=True).stdout

    def test_every_format_stays_within_the_minimum_limit(self):
        self.write_random_plink(2000, 8000)
        for flags in FORMATS:
            with self.subTest(flags):
                self.clear()
                command = f"grm --bfile in --out out --threads 2 --device cpu {flags}"
                unlimited = self.peak_mib(command)
                expected = self.digests()
                limit = self.min_mib(command)
                self.assertLess(limit, unlimited)
                self.assertLessEqual(self.peak_mib(f"{command} --memory {limit}"), limit)
                self.assertEqual(self.digests(), expected)

    def test_genotypes_need_not_fit(self):
        self.write_random_plink(1000, 1000)
        command = "grm --bfile in --out out --threads 2 --device cpu --method raw"
        limit = self.min_mib(command) + 40
        self.write("in.bim", "1 v 1 A G\n" * 400_000)
        os.truncate(self.folder / "in.bed", 3 + 250 * 400_000)
        self.assertLessEqual(self.peak_mib(f"{command} --memory {limit}"), limit)

    def test_a_dry_run_reports_the_sizes_and_writes_nothing(self):
        self.write_random_plink(700, 30)
        output = self.finish(f"{GRM} --dry-run --parallel 1 2 --memory 2000")
        self.assertEqual(self.names(), [])
        self.assertRegex(output, r"Rows: 1 to 495\n(.*\n)*Panels: 1\nHost memory: \d+ MiB of 2000 MiB")
        sizes = dict(re.findall(r"Output (\S+): .*\((\d+) bytes\)", output))
        self.finish(f"{GRM} --parallel 1 2")
        self.assertEqual(sizes, {name: str(len(self.read(name))) for name in ("out.grm.bin.1", "out.grm.N.bin.1")})

    def test_the_amount_that_a_refusal_names_is_sufficient(self):
        self.write_random_plink(30000, 8)
        line = "1\t1\t.\tA\tG\t.\t.\t.\tGT" + "\t0/1\t0/0" * 1000 + "\n"
        with open(self.folder / "in.vcf", "w") as vcf:
            vcf.write("##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT")
            vcf.write("".join(f"\ts{s}" for s in range(2000)) + "\n")
            vcf.writelines(line for _ in range(16000))
        for source in ("--bfile in", "--vcf in.vcf"):
            command = f"grm {source} --out out --threads 2 --device cpu --format sparse --dry-run"
            minimum = self.min_mib(command)
            for limit in (minimum, minimum * 3 // 2):
                self.finish(f"{command} --memory {limit}")

    def test_a_dry_run_checks_the_folder_and_the_limit(self):
        self.write_random_plink(8, 8)
        self.assert_refused(self.grm_arguments("--dry-run", out="absent/out"), "absent/out", "folder")
        self.assertIn("Warning: --memory 1000000000 is more", self.finish(f"{GRM} --dry-run --memory 1e9"))

    def test_the_size_of_text_is_estimated_within_a_tenth(self):
        self.write_random_plink(400, 9000)
        for flags, name in (("--format rel", "out.rel"), ("--method king", "out.kin0")):
            output = self.finish(f"{GRM} {flags} --dry-run")
            number, unit = re.search(rf"Output {name}: about (\S+) (\w+)", output).groups()
            self.finish(f"{GRM} {flags}")
            self.assertAlmostEqual(float(number) * {"kB": 1e3, "MB": 1e6}[unit] / len(self.read(name)), 1, delta=0.1)

    def test_threads_follow_the_affinity(self):
        self.write_random_plink(40, 30)
        one_core = ["env", "-u", "OMP_NUM_THREADS", "taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
        output = self.end(self.start("grm --bfile in --out out --device cpu --dry-run", before=one_core))
        self.assertIn("CPU (1 thread)", output)
