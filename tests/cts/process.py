"""Runs sub-tests in a process and follows its output, so that a crash or a hang costs only the sub-test at fault."""

import os
import re
import select
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import verdicts
from suites import Suite
from verdicts import Result

LOG_BYTES = 200_000


class Transcript:
    """Splits a process's output among its sub-tests. Each runs from its `NAME...` line to the next one's."""

    def __init__(self, tests: list[str]) -> None:
        self.waiting = {test.partition(":")[0]: test for test in tests}
        self.current: str | None = None
        self.log = bytearray()
        self.started = time.monotonic()

    def starts(self, line: bytes) -> str | None:
        """The sub-test that this line announces, if any."""
        text = line.decode(errors="replace").strip()
        return self.waiting.pop(text[:-3], None) if text.endswith("...") else None

    def add(self, line: bytes) -> None:
        self.log += line
        if len(self.log) > 2 * LOG_BYTES:
            self.log[LOG_BYTES // 2 : -LOG_BYTES // 2] = b"\n[cut]\n"

    def verdict(self) -> str | None:
        """What the output says of the current sub-test, or None if it did not reach its end."""
        name = re.escape((self.current or "").partition(":")[0])
        endings = {
            "fail": rf"{name} FAILED$|^clFinish failed",
            "pass": rf"{name} passed$",
            "skip": rf"{name} (test not supported|test currently not implemented|skipped \(requires)",
        }
        text = self.log.decode(errors="replace")
        return next((verdict for verdict, ending in endings.items() if re.search(ending, text, re.MULTILINE)), None)


class Runner:
    def __init__(self, out: Path, timeout: float, deadline: float, keep_logs: bool, jobs: int) -> None:
        self.logs = out / "logs"
        self.logs.mkdir(parents=True, exist_ok=True)
        self.file = out / "verdicts.tsv"
        self.timeout = timeout
        self.deadline = deadline
        self.keep_logs = keep_logs
        # Left alone, each process starts a thread per core.
        self.threads = max(2, 2 * (os.cpu_count() or 1) // jobs)
        self.lock = threading.Lock()

    def stop(self) -> None:
        self.deadline = 0

    def run(self, suite: Suite, tests: list[str]) -> None:
        while tests and time.monotonic() < self.deadline:
            tests = self.run_process(suite, tests)

    def run_process(self, suite: Suite, tests: list[str]) -> list[str]:
        """Returns the sub-tests that the process did not reach."""
        selectors = [selector for test in tests for selector in suite.selectors(test)]
        # Line buffering keeps the output that precedes a crash.
        command = [
            "stdbuf",
            "-oL",
            str(suite.program),
            "--wimpy",
            "-t",
            str(self.threads),
            *selectors,
            *suite.arguments,
        ]
        transcript, memory = Transcript(tests), suite.memory_for(tests[0])
        with subprocess.Popen(
            command,
            cwd=suite.program.parent,
            env=os.environ | ({"VERDIGRIS_MEMORY_MIB": str(memory)} if memory else {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            try:
                for line in self.lines(process, transcript):
                    if started := transcript.starts(line):
                        if transcript.current:
                            self.record(suite, transcript.current, transcript.verdict() or "fail", transcript)
                            transcript.log.clear()
                            transcript.started = time.monotonic()
                        transcript.current = started
                    transcript.add(line)
                ending = "crash" if process.wait() < 0 else None
            except TimeoutError:
                os.killpg(process.pid, signal.SIGKILL)
                if time.monotonic() >= self.deadline:
                    return []
                ending = "timeout"

        if transcript.current:
            self.record(suite, transcript.current, ending or transcript.verdict() or "fail", transcript)
            return list(transcript.waiting.values())
        # The suite ended while it set itself up, which all of its sub-tests would.
        skipped = b"Test skipped while initialization" in transcript.log
        for test in tests:
            self.record(suite, test, ending or ("skip" if skipped else "fail"), transcript)
        return []

    def lines(self, process: subprocess.Popen[bytes], transcript: Transcript) -> Iterator[bytes]:
        """Yields output until the process ends, or raises TimeoutError."""
        assert process.stdout
        partial = b""
        closed = False
        while not closed or process.poll() is None:
            if time.monotonic() > min(self.deadline, transcript.started + self.timeout):
                yield partial
                raise TimeoutError
            if closed:
                time.sleep(0.01)
            elif select.select([process.stdout], [], [], 0.2)[0]:
                chunk = os.read(process.stdout.fileno(), 65536)
                closed = not chunk
                *whole, partial = (partial + chunk).split(b"\n")
                yield from (line + b"\n" for line in whole)
        yield partial

    def record(self, suite: Suite, test: str, verdict: str, transcript: Transcript) -> None:
        result = Result(verdict, time.monotonic() - transcript.started)
        log = self.logs / f"{suite.name}.{test}.log".replace(":", ".")
        if result.bad or self.keep_logs:
            log.write_bytes(transcript.log)
        else:
            log.unlink(missing_ok=True)
        with self.lock, self.file.open("a") as file:
            file.write(verdicts.row((suite.name, test), result))
            if result.bad:
                print(f"{verdict}: {suite.name}/{test} ({result.seconds:.1f} s)", flush=True)
