"""Checks the CTS runner against a stand-in suite whose sub-tests pass, fail, skip, crash and hang."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import verdicts

SUITE = """#!/bin/bash
[[ $1 == --list ]] && { printf '\\t%s\\n' a_pass b_crash c_fail d_hang e_skip f_pass; exit; }
for test in "${@:4}"; do
    echo "$test..."
    echo "$test" >>started
    case $test in
    *pass) echo "$test passed" ;;
    *fail) echo "the cause"; echo "$test FAILED" ;;
    *skip) echo "$test test not supported" ;;
    *crash) kill -KILL $$ ;;
    *hang) sleep 60 ;;
    esac
done
"""


class RunnerTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "test_demo").write_text(SUITE)
        (self.folder / "test_demo").chmod(0o755)

    def run_cts(self, *arguments: str) -> int:
        command = [sys.executable, str(Path(__file__).resolve().with_name("run")), ".", "--out", "out", *arguments]
        return subprocess.run(command, cwd=self.folder, stdout=subprocess.DEVNULL, timeout=50).returncode

    def verdicts(self, file: str = "out/verdicts.tsv") -> list[str]:
        return [result.verdict for _, result in sorted(verdicts.read(self.folder / file).items())]

    def test_a_batch_survives_a_crash_and_a_hang(self) -> None:
        self.assertEqual(self.run_cts("--batch", "6", "--timeout", "2"), 1)
        self.assertEqual(self.verdicts(), ["pass", "crash", "fail", "timeout", "skip", "pass"])
        self.assertIn("the cause", (self.folder / "out/logs/demo.c_fail.log").read_text())

    def test_a_run_stops_at_its_deadline_and_resumes(self) -> None:
        self.run_cts("demo/a_*", "demo/d_*", "--batch", "2", "--deadline", "3")
        self.assertEqual(self.verdicts(), ["pass"])
        self.assertEqual(self.run_cts("demo/*_pass"), 0)
        self.assertEqual((self.folder / "started").read_text().split(), ["a_pass", "d_hang", "f_pass"])

    def test_only_a_new_failure_is_worse(self) -> None:
        kept = self.folder / "kept.tsv"
        kept.write_text("# method\ndemo\tc_fail\tpass\t1\ndemo\tf_pass\tpass\t1\n")
        self.assertEqual(self.run_cts("demo/c_*", "--compare", "kept.tsv", "--update", "kept.tsv"), 1)
        self.assertEqual(self.verdicts("kept.tsv"), ["fail", "pass"])
        self.assertTrue(kept.read_text().startswith("# method\n"))
        self.assertEqual(self.run_cts("demo/c_*", "--compare", "kept.tsv"), 0)


if __name__ == "__main__":
    unittest.main()
