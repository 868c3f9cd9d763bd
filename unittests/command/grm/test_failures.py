"""Bad usage, output that cannot be written, and runs that are stopped."""

import os
import resource
import subprocess

from support import BITKIN, CommandTest, random_calls


class Usage(CommandTest):
    def test_bad_flags_are_named(self):
        self.write_plink(random_calls(6, 9))
        cases = [
            ([], "subcommand"),
            (["grm", "--out", "out"], "--bfile, --pfile"),
            (self.grm_arguments("--vcf", "in.vcf"), "only one of"),
            (self.grm_arguments("--format", "kin0"), "--method king"),
            (self.grm_arguments("--format", "npy", "square"), "'square'"),
            (self.grm_arguments("--format", "rel", "bin", "bin4"), "'bin4'"),
            (self.grm_arguments("--cutoff", "0.1"), "--format sparse"),
            (self.grm_arguments("--format", "sparse", "--cutoff", "0,05"), "'0,05' is not a number"),
            (self.grm_arguments("--maf", "5"), "--maf is 5"),
            (self.grm_arguments("--maf", ""), "--maf"),
            (self.grm_arguments("--read-freq", ""), "--read-freq"),
            (self.grm_arguments("--geno", "nan"), "--geno"),
            (self.grm_arguments("--mind", "-0.1"), "--mind"),
            (self.grm_arguments("--vcf-min-dp", "5"), "requires --vcf"),
            (self.grm_arguments("--vcf", "in", "--vcf-half-call", "half", bfile=None), "haploid"),
            (self.grm_arguments("--cow", "--sheep"), "only one"),
            (self.grm_arguments("--chr", "4-2"), "backwards"),
            (self.grm_arguments("--chr", "X"), "sex chromosome"),
            (self.grm_arguments("--chr", "7"), "--chr leaves no variant"),
            (self.grm_arguments("--keep", "absent"), "absent"),
            (self.grm_arguments(method="other"), "vanraden"),
            (self.grm_arguments(bfile="in.bed"), "without its extension"),
            (self.grm_arguments(out="results/"), "--out"),
            (self.grm_arguments(out="absent/out"), "absent/out.lock"),
            (self.grm_arguments(device="tpu"), "--device"),
            (self.grm_arguments("--format", "xls"), "--format"),
            (self.grm_arguments("--threads", "0"), "--threads"),
            (self.grm_arguments("--chr-set", "96"), "--chr-set"),
            (self.grm_arguments("--tile", "100"), "multiple of 256"),
            (self.grm_arguments("--naive"), "wmma and mma"),
            (self.grm_arguments("--kernel", "mma"), "does not run on the device"),
            (self.grm_arguments("--no-such-flag"), "--no-such-flag"),
        ]
        for arguments, word in cases:
            with self.subTest(arguments):
                self.assert_refused(arguments, word)

    def test_gpu_never_falls_back(self):
        self.write_plink(random_calls(6, 9))
        hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
        self.assert_refused(self.grm_arguments(device="gpu"), "GPU", "CUDA", status=1, env=hidden)
        self.assert_refused(self.grm_arguments(device="99"), "GPU", status=1)


class Output(CommandTest):
    def test_a_lack_of_space_leaves_earlier_results_alone(self):
        self.write_plink(random_calls(90, 9))

        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))

        for name, file in (
            ("grm-bin", "out.grm.bin"),
            ("rel", "out.rel"),
            ("rel,square", "out.rel"),
            ("npy", "out.npy"),
            ("sparse", "out.grm.sp"),
        ):
            self.grm("--format", name, method="raw")
            self.assert_refused(self.grm_arguments("--format", name), file, status=1, preexec_fn=limit_file_size)

    def test_an_input_is_not_replaced(self):
        self.write_plink(random_calls(6, 9))
        self.grm()
        self.grm("--keep", "out.grm.id")
        self.write("one", "f0 s1\n")
        self.assert_refused(self.grm_arguments("--keep", "./out.grm.id", "--remove", "one"), "input ./out.grm.id")
        self.clear()
        for ending, form in (
            ("log", "grm-bin"),
            ("checkpoint", "grm-bin"),
            ("grm.N.bin", "grm-bin"),
            ("rel", "rel square"),
            ("kin0", "kin0"),
        ):
            name = f"out.{ending}"
            self.write(name, "v1\nv2\n")
            arguments = self.grm_arguments("--extract", name, "--format", *form.split(), method="king")
            self.assert_refused(arguments, f"would replace the input {name}")
            self.clear()

    def test_a_matrix_of_another_format_keeps_its_samples(self):
        self.write_plink(random_calls(6, 9))
        self.write("last", "f1 s5\n")
        self.write("first", "f0 s0\n")
        cases = [
            ("grm-bin", "sparse", "out.grm.bin"),
            ("sparse", "grm-bin", "out.grm.sp"),
            ("sparse --parallel 1 2", "grm-bin", "out.grm.sp.1"),
            ("sparse", "grm-bin --parallel 2 2", "out.grm.sp"),
            ("rel", "rel bin4", "out.rel"),
            ("rel bin", "rel square", "out.rel.bin"),
            ("king", "king bin", "out.king"),
            ("king bin", "king", "out.king.bin"),
        ]
        for earlier, later, kept in cases:
            with self.subTest(kept):
                self.clear()
                # A format replaces its own files, whatever their samples.
                self.grm("--format", *earlier.split(), method="king")
                self.grm("--format", *earlier.split(), "--remove", "last", method="king")
                again = self.grm_arguments("--format", *later.split(), method="king")
                for other_samples in ([], ["--remove", "first"], ["--remove", "first", "last"]):
                    self.assert_refused(again + other_samples, f"names those of {kept};")
                self.grm("--format", *later.split(), "--remove", "last", method="king")

    def test_a_log_is_appended_to(self):
        self.write_plink(random_calls(6, 9))
        self.write("out.log", "PLINK's log")
        self.bitkin("simulate", "--samples", "5", "--variants", "5", "--generations", "1", "--out", "out")
        earlier = self.read("out.log")
        self.assertRegex(earlier, rb"(?s)^PLINK's log\nbitkin log, format 1\n.*Seed: \d")
        self.grm()
        self.assertTrue(self.read("out.log").startswith(earlier + b"\nbitkin log, format 1\n"))

    def test_closed_streams_leave_the_files_clean(self):
        calls = random_calls(6, 9)
        self.write_plink(calls)
        closing = ["sh", "-c", '"$@" <&- >&- 2>&-', "sh", BITKIN]
        self.assertEqual(subprocess.run([*closing, *self.grm_arguments()], cwd=self.folder).returncode, 0)
        self.assert_grm_of(calls)
        self.assertEqual(self.names(), ["out.grm.N.bin", "out.grm.bin", "out.grm.id", "out.log"])
        self.assertEqual(subprocess.run([*closing, "drift", "--generations", "1"], cwd=self.folder).returncode, 1)

    def test_a_run_that_cannot_start_threads_leaves_nothing(self):
        self.write_plink(random_calls(600, 9))
        huge_stacks = {**os.environ, "OMP_STACKSIZE": "100000000G"}
        run = self.bitkin(*self.grm_arguments("--threads", 2), env=huge_stacks)
        self.assertEqual((run.returncode, self.names()), (1, []), run.stderr)

    def test_an_input_that_changes_fails_the_run(self):
        calls = random_calls(6, 9)
        os.mkfifo(self.folder / "list")
        self.write_plink(calls)
        os.utime(self.folder / "in.bed", (0, 0))
        arguments = [BITKIN, *self.grm_arguments("--exclude", "list")]
        with subprocess.Popen(arguments, cwd=self.folder, stderr=subprocess.PIPE, text=True) as run:
            with open(self.folder / "list", "w"):
                self.write_plink(calls[::-1])
            self.assertIn("in.bed changed while it was being read", run.stderr.read())
        self.assertEqual((run.returncode, self.names()), (2, []))

    def test_cuda_is_not_mentioned_on_a_machine_without_a_gpu(self):
        if os.path.exists("/dev/nvidiactl"):
            self.skipTest("this machine has an NVIDIA GPU")
        self.write_plink(random_calls(6, 9))
        self.assertNotRegex(self.grm(device=None), "CUDA|GPU")

    def test_a_folder_in_the_way(self):
        self.write_plink(random_calls(6, 9))
        (self.folder / "out.grm.id").mkdir()
        self.assert_refused(self.grm_arguments(), "out.grm.id", "folder")

    def test_a_link_is_followed_and_a_pipe_is_left_alone(self):
        self.write_plink(random_calls(6, 9))
        self.grm()
        expected = self.read("out.grm.id")
        link = self.folder / "out.grm.id"
        link.unlink()
        (self.folder / "store").mkdir()
        link.symlink_to("store/ids")
        for _ in ("absent", "present"):
            self.grm()
            self.assertTrue(link.is_symlink())
            self.assertEqual(self.read("store/ids"), expected)
            self.write("store/ids", "earlier")
        target = self.folder / "store" / "ids"
        target.unlink()
        os.mkfifo(target)
        self.assert_refused(self.grm_arguments(), "out.grm.id", "pipe")
        self.assertTrue(target.is_fifo())
        target.unlink()
        target.symlink_to("ids")
        self.assert_refused(self.grm_arguments(), "out.grm.id", "symbolic links")
