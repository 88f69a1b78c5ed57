"""Times Weft beside its peers, and prints Markdown tables."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from fits import fits, mixtures, quality
from measure import BIN, CORES, Race, duration, print_header, print_row, python_peer, weft
from networks import networks
from single_ops import ops

# The sizes of the layers, and the rows in a step.
PERCEPTRONS = {
    "online": ((16, 32, 26), 1),
    "small": ((64, 128, 128, 10), 64),
    "fashion": ((784, 256, 10), 128),
    "wide": ((1024, 1024, 1024, 10), 512),
}


def step_flops(workload: str) -> float:
    """Three products for each layer, but the first needs no gradient by its input."""
    sizes, rows = PERCEPTRONS[workload]
    return 2.0 * rows * (3 * sum(a * b for a, b in zip(sizes, sizes[1:])) - sizes[0] * sizes[1])


def peaks_race(folder: str, rounds: int, points: int, count: int, form: str = "columns") -> Race:
    sides = weft("peaks", folder, str(points), str(count), form)
    for peer_form in ("columns", "rows", "loop"):
        sides += python_peer("JAX", "jax_steps.py", "peaks", folder, peer_form)
    race = Race(sides + python_peer("PyTorch", "torch_steps.py", "peaks", folder), rounds)
    race.require_same_work("loss", 1e-6)
    return race


# For each workload with a loop: its usual sizes, and the forms that JAX is tried in.
LOOPS = {
    "lstm": ((48, 200, 10, 24), ("plain", "lifted")),
    "ode": ((1000,), ("vector", "scalars", "vector remat", "scalars remat")),
    "hmm": ((2000, 8), ("plain", "remat")),
}


def loop_race(workload: str, folder: str, rounds: int, *sizes: int | str) -> Race:
    job = ("step", workload) if workload == "lstm" else (workload,)
    sides = weft(*job, folder, *map(str, sizes))
    for form in LOOPS[workload][1]:
        sides += python_peer("JAX", "jax_steps.py", workload, folder, form)
    if workload == "lstm":
        sides += python_peer("PyTorch", "torch_steps.py", workload, folder)
    race = Race(sides, rounds)
    race.require_same_work("loss", 0.01 if workload == "lstm" else 1e-6)
    return race


def step_race(workload: str, folder: str, rounds: int, *precision: str) -> Race:
    if workload == "peaks":
        return peaks_race(folder, rounds, 50_000, 4)
    if workload in LOOPS:
        return loop_race(workload, folder, rounds, *LOOPS[workload][0])
    sides = weft("step", workload, folder, *precision)
    sides += python_peer("JAX", "jax_steps.py", workload, folder)
    if workload == "gru":
        sides += python_peer("JAX", "jax_steps.py", workload, folder, "unrolled")
    if workload in PERCEPTRONS:
        sides += python_peer("PyTorch", "torch_steps.py", workload, folder)
    race = Race(sides, rounds)
    race.require_same_work("loss", 0.01)
    return race


def steps(options: argparse.Namespace, folder: str) -> None:
    peak = max(weft("peak")[0].run()["flops"] for _ in range(options.rounds)) * len(CORES)
    print(f"\nPeak: {peak / 1e9:.0f} GFLOP/s in f32 on {len(CORES)} cores.")
    print_header("Step", "Weft", "JAX", "PyTorch", "Lead", "Scaling", "Of peak", "Compile")
    leads = []
    for workload in options.only or [*PERCEPTRONS, "towers", "gru", "peaks", *LOOPS]:
        race = step_race(workload, folder, options.rounds)
        if workload not in (*LOOPS, "gru"):
            leads += [workload, f"{race.lead():.2f}"]
        ours = race.best("Weft")
        plain = workload in PERCEPTRONS
        print_row(
            workload,
            duration(ours["seconds"]),
            duration(race.best("JAX")["seconds"]),
            duration(race.best("PyTorch")["seconds"]) if "PyTorch" in race.peers() else "",
            f"{race.lead():.2f}x",
            f"{race.scaling():.2f}x",
            f"{step_flops(workload) / ours['seconds'] / peak:.0%}" if plain else "",
            duration(race.least("Weft", "compile_seconds")),
        )
    if options.chart:
        weft("chart", options.chart, *leads)[0].run()


def variants(options: argparse.Namespace, folder: str) -> None:
    print_header("Step", "Weft in f64", "Lead in f64", "Weft in f32 with AVX2")
    for workload in options.only or PERCEPTRONS:
        double = step_race(workload, folder, 1, "f64")
        narrow = Race(weft("step", workload, folder, instructions="AVX2"), options.rounds)
        seconds = [duration(race.best("Weft")["seconds"]) for race in (double, narrow)]
        print_row(workload, seconds[0], f"{double.lead():.2f}x", seconds[1])


def spellings(options: argparse.Namespace, folder: str) -> None:
    networks = options.only or ["small", "fashion"]
    print_header("A step's time over that with the built-in", *networks)
    for family in ("Adam", "SGD", "Swish", "GELU"):
        ratios = [spelling_ratios(family, network, options.rounds) for network in networks]
        for name in ratios[0]:
            print_row(f"{family} {name}", *(f"{column[name]:.2f}" for column in ratios))


def spelling_ratios(family: str, network: str, rounds: int) -> dict[str, float]:
    sizes, rows = PERCEPTRONS[network]
    sides = weft("spellings", family, str(rows), *map(str, sizes))
    runs = [side.run() for _ in range(rounds) for side in sides]
    best = {name: min(run[name] for run in runs) for name in runs[0]}
    names = [name for name in best if not name.startswith("loss") and name != "built-in"]
    for name in names:
        if not abs(best[f"loss {name}"] / best["loss built-in"] - 1) <= 0.01:
            sys.exit(f"{family} {name} did other work than the built-in")
    return {name: best[name] / best["built-in"] for name in names}


def loops(options: argparse.Namespace, folder: str) -> None:
    print_header("Step", "Sizes", "Weft", "Lead", "Compile")
    others: list[tuple[str, str, tuple[int | str, ...]]] = [
        ("lstm", "{} units, {} steps, {} inputs, {} rows", (20, 60, 5, 7)),
        ("lstm", "{} units, {} steps, {} inputs, {} rows", (64, 500, 16, 1)),
        ("lstm", "{} units, {} steps, {} inputs, {} rows", (72, 120, 30, 40)),
        ("lstm", "{} units, {} steps, {} inputs, {} rows", (256, 50, 100, 64)),
        ("ode", "{:,} steps", (150,)),
        ("ode", "{:,} steps, three {}", (1000, "scalars")),
        ("hmm", "{:,} steps, {} states", (30_000, 3)),
        ("hmm", "{:,} steps, {} states", (1000, 13)),
        ("hmm", "{:,} steps, {} states", (500, 50)),
    ]
    for workload, words, sizes in others:
        if options.only and workload not in options.only:
            continue
        race = loop_race(workload, folder, options.rounds, *sizes)
        ours, compiling = race.best("Weft")["seconds"], race.least("Weft", "compile_seconds")
        lead = f"{race.lead():.2f}x"
        print_row(workload, words.format(*sizes), duration(ours), lead, duration(compiling))
    print_header("Job", "Weft")
    million = Race(weft("recurrence", "1000000"), options.rounds).best("Weft")["seconds"]
    print_row("A million steps and their gradient, with compiling", duration(million))
    plans = Race(weft("sizes"), options.rounds)
    for figure in ("lengths", "rows"):
        seconds = plans.least("Weft", figure)
        print_row(f"Planning the lstm step for other {figure}", duration(seconds))


def curves(options: argparse.Namespace, folder: str) -> None:
    print_header("Points", "Peaks", "Written with", "Weft", "Lead")
    for points, count in ((50_000, 4), (700, 3), (300_000, 7), (20_000, 13), (8_000, 24)):
        for form in ("columns", "loop"):
            race = peaks_race(folder, 1, points, count, form)
            seconds = duration(race.best("Weft")["seconds"])
            print_row(f"{points:,}", str(count), form, seconds, f"{race.lead():.2f}x")


def extras(options: argparse.Namespace, folder: str) -> None:
    prediction = Race(weft("predict"), options.rounds).best("Weft")
    print_header("Job", "Result")
    print_row("One row through `small`", duration(prediction["seconds"]))


def ranks(options: argparse.Namespace, folder: str) -> None:
    launcher = shutil.which("mpirun")
    if launcher is None or not (BIN / "weft-mpi").exists():
        print("\nThe part 'ranks' needs scripts/setup --mpi.")
        return
    path = million_rows(folder)
    launch = [launcher, "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]
    launch += ["--mca", "oob_tcp_if_include", "lo"]
    print_header("On 1,000,000 rows, one thread a rank", "1 rank", "2 ranks")
    for model in ("mlp --batch 1024 --epochs 2", "moe --restarts 1 --epochs 3", "som --epochs 10"):
        train = [str(BIN / "weft"), "train", str(path), "--threads", "1", "--json", "--model"]
        runs = [measured([*launch, "-n", count, *train, *model.split()]) for count in "12"]
        print_row(f"`{model}`", *(f"{duration(time)}, {memory:.0f} MiB" for time, memory in runs))


def measured(command: list[str]) -> tuple[float, float]:
    """The time of a fit, and the peak memory of its largest process in MiB."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    assert process.stdout is not None
    seconds = json.load(process.stdout)["fit_seconds"]
    return seconds, os.wait4(process.pid, 0)[2].ru_maxrss / 1024


def million_rows(folder: str, rows: int = 1_000_000) -> Path:
    path = Path(folder) / f"{rows}.csv"
    if path.exists():
        return path
    draw = random.Random(0)
    with path.open("w") as file:
        print(",".join(f"x{i}" for i in range(20)) + ",class", file=file)
        for _ in range(rows):
            row = [draw.gauss(0, 1) for _ in range(20)]
            label = "abc"[(row[0] * row[1] > 0) + (row[2] > 0)]
            print(",".join(f"{x:.5f}" for x in row), label, sep=",", file=file)
    return path


def tables(options: argparse.Namespace, folder: str) -> None:
    path = million_rows(folder)
    seconds = weft("read", str(path))[-1].run()["seconds"]
    print(f"\nThe CSV file loads at {path.stat().st_size / 1e6 / seconds:.0f} MB/s.")
    print_header("Two epochs", "Peak memory", "Time", "Over 100,000 rows")
    for model in ("mlp", "linear", "moe", "moe --target x0", "gmm", "kmeans", "som", "lvq"):
        options_of = ["--epochs", "2", "--json", "--model", *model.split()]
        (small, _), (time, memory) = (
            measured([str(BIN / "weft"), "train", str(table), *options_of])
            for table in (million_rows(folder, 100_000), path)
        )
        print_row(f"`{model}`", f"{memory:.0f} MiB", duration(time), f"{time / small:.1f}x")


def main() -> None:
    of_steps = steps, spellings, curves, loops, networks, ops
    others = fits, variants, extras, tables, ranks, mixtures, quality
    parts = {part.__name__: part for part in (*of_steps, *others)}
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--only", nargs="+", metavar="WORKLOAD")
    parser.add_argument("--tables", type=Path, help="a folder of NAME-train.csv and NAME-test.csv")
    parser.add_argument("--chart", metavar="FILE.svg", help="draw the leads of the steps")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not set(options.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.parts or parts:
            if name in ("fits", "mixtures", "quality") and options.tables is None:
                print(f"\nThe part '{name}' needs --tables.")
            else:
                parts[name](options, folder)


if __name__ == "__main__":
    main()
