"""Files of CTS verdicts. As a program, prints the table of the given files: verdicts.py FILE.tsv..."""

import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

HEADER = "suite\ttest\tverdict\tseconds\n"
# From best to worst: a sub-test that runs in parts gets the worst verdict among them.
ORDER = ["skip", "pass", "not-run", "timeout", "fail", "crash"]


class Result(NamedTuple):
    verdict: str
    seconds: float

    @property
    def good(self) -> bool:
        return self.verdict in ("pass", "skip")

    @property
    def bad(self) -> bool:
        return self.verdict in ("fail", "crash", "timeout")


NOT_RUN = Result("not-run", 0)
Verdicts = dict[tuple[str, str], Result]


def lines(path: Path) -> list[str]:
    return path.read_text().splitlines(keepends=True) if path.exists() else []


def read(path: Path) -> Verdicts:
    """A later row replaces an earlier one."""
    rows = (line.split("\t") for line in lines(path) if line.count("\t") == 3 and line != HEADER)
    return {(suite, test): Result(verdict, float(seconds)) for suite, test, verdict, seconds in rows}


def row(key: tuple[str, str], result: Result) -> str:
    return f"{key[0]}\t{key[1]}\t{result.verdict}\t{result.seconds:.1f}\n"


def merge(path: Path, results: Verdicts) -> None:
    """Keeps the file's comments, and its verdicts for whatever did not run this time."""
    comments = [line for line in lines(path) if line.startswith("#")]
    merged = results | read(path) | {key: result for key, result in results.items() if result != NOT_RUN}
    path.write_text("".join([*comments, HEADER, *(row(key, merged[key]) for key in sorted(merged))]))


def compare(results: Verdicts, kept: Verdicts) -> int:
    """Prints the differences, and returns how many are for the worse."""
    worse = 0
    for key, result in sorted(results.items()):
        before = kept.get(key, NOT_RUN)
        if result.verdict not in (before.verdict, "not-run"):
            regressed = before.verdict == "pass" or (result.bad and not before.bad)
            worse += regressed
            print(f"{'WORSE' if regressed else 'changed'}: {'/'.join(key)}: {before.verdict} -> {result.verdict}")
    return worse


def table(columns: dict[str, Verdicts]) -> str:
    """A Markdown table with a row for each suite of the first column."""

    def cell(results: Verdicts, suites: list[str]) -> str:
        whole: dict[tuple[str, str], str] = {}
        for (suite, test), result in results.items():
            if suite in suites:
                key = suite, test.partition(":")[0]
                whole[key] = max(whole.get(key, ORDER[0]), result.verdict, key=ORDER.index)
        counts = Counter(whole.values())
        shown = ["pass", "skip", "fail", "crash", "timeout", "not-run"]
        return ", ".join(f"{counts[verdict]} {verdict}" for verdict in shown if counts[verdict]) or "not run"

    names = sorted({suite for suite, _ in next(iter(columns.values()))})
    rows = [["Suite", *columns], ["---"] * (len(columns) + 1)]
    for label, suites in [*((name, [name]) for name in names), ("**Total**", names)]:
        rows.append([label, *(cell(results, suites) for results in columns.values())])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print(table({Path(name).stem: read(Path(name)) for name in sys.argv[1:]}))
