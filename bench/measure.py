"""Runs each side of a comparison in a process of its own."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BIN = HERE.parent / "build" / "release" / "bin"
CORES = sorted(os.sched_getaffinity(0))

Figures = dict[str, float]


@dataclass(frozen=True)
class Side:
    name: str
    cores: int
    command: Sequence[str]

    def run(self, tries: int = 3) -> Figures:
        """A peer that hangs ends itself by an alarm, and is run again."""
        result = subprocess.run(
            self.command,
            stdout=subprocess.PIPE,
            check=False,
            preexec_fn=lambda: os.sched_setaffinity(0, CORES[: self.cores]),
        )
        if result.returncode == -signal.SIGALRM and tries > 1:
            return self.run(tries - 1)
        result.check_returncode()
        figures: Figures = json.loads(result.stdout)
        return figures


def on_each_core_count(name: str, command: Sequence[str]) -> list[Side]:
    """A side may be faster on one core than on all of them, so both are tried."""
    return [Side(name, cores, command) for cores in sorted({1, len(CORES)})]


def weft(*job: str, instructions: str = "best", name: str = "Weft") -> list[Side]:
    return on_each_core_count(name, [str(BIN / "weft_bench"), "0", instructions, *job])


def python_peer(name: str, script: str, *arguments: str) -> list[Side]:
    return on_each_core_count(name, [sys.executable, str(HERE / "peers" / script), *arguments])


class Race:
    """The best figures of each side over several interleaved rounds."""

    def __init__(self, sides: Sequence[Side], rounds: int) -> None:
        self.runs = [(side, side.run()) for _ in range(rounds) for side in sides]

    def best(self, name: str, cores: int | None = None) -> Figures:
        runs = [f for side, f in self.runs if side.name == name and cores in (None, side.cores)]
        return min(runs, key=lambda figures: figures["seconds"])

    def least(self, name: str, figure: str) -> float:
        return min(figures[figure] for side, figures in self.runs if side.name == name)

    def peers(self) -> list[str]:
        return sorted({side.name for side, _ in self.runs} - {"Weft"})

    def lead(self) -> float:
        """The fastest peer's time over ours."""
        fastest = min(self.best(name)["seconds"] for name in self.peers())
        return fastest / self.best("Weft")["seconds"]

    def scaling(self) -> float:
        return self.best("Weft", 1)["seconds"] / self.best("Weft", len(CORES))["seconds"]

    def require_same_work(self, figure: str, tolerance: float) -> None:
        ours = self.best("Weft")[figure]
        for name in self.peers():
            theirs = self.best(name)[figure]
            if not abs(theirs - ours) <= tolerance * abs(theirs):
                sys.exit(f"{name} did other work: its {figure} is {theirs}, and Weft's is {ours}")

    def require_as_good(self, figure: str, higher_is_better: bool) -> None:
        """For fits whose starts differ, ours may be better, but not over 3% worse."""
        ours = self.best("Weft")[figure]
        for name in self.peers():
            theirs = self.best(name)[figure]
            if not (theirs - ours) * (1 if higher_is_better else -1) <= 0.03 * abs(theirs):
                sys.exit(f"{name} did better: its {figure} is {theirs}, and Weft's is {ours}")


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} µs"


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|" + "---|" * len(titles))


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)
