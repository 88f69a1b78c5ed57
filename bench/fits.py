"""The benchmarks that need real tables."""

import argparse
import gzip
import json
import statistics
import subprocess
from pathlib import Path

import numpy as np

from measure import (
    BIN,
    HERE,
    Race,
    Side,
    duration,
    on_each_core_count,
    print_header,
    print_row,
    python_peer,
    weft,
)

FASHION = Path("/usr/share/datasets/fashion-mnist")

# The table, Weft's model and options, the peer's workload, and a figure that shows equal work.
FITS = {
    "LVQ1": ("letter", "lvq rule lvq1 prototypes 10 epochs 20", "lvq1", "test_accuracy"),
    "online SOM": ("satellite", "som grid 20x20 epochs 20 fit online", "som-online", "QE"),
    "batch SOM": ("satellite", "som grid 20x20 epochs 20", "som-batch", "QE"),
    "k-means": ("letter", "kmeans clusters 256 init random restarts 1 epochs 20", "kmeans", "QE"),
    "SVM": ("letter", "svm cost 10", "svm", "support_vectors"),
    "SVM on images": ("fashion", "svm cost 10", "svm", "support_vectors"),
    "EM": ("concrete", "moe restarts 1 epochs 50 l2 0", "em", "log_likelihood"),
}


def write_images(folder: str) -> list[str]:
    """The first 10,000 training images, which also stand in for the test rows."""
    path = f"{folder}/fashion.npy"
    for name, header, width, target in (
        ("images-idx3", 16, 784, path),
        ("labels-idx1", 8, 1, f"{path}.labels"),
    ):
        with gzip.open(FASHION / f"train-{name}-ubyte.gz") as file, open(target, "wb") as out:
            pixels = np.frombuffer(file.read(), np.uint8, 10_000 * width, header)
            np.save(out, pixels.reshape(10_000, width).squeeze())
    return [path, path]


def files_of(table: str, options: argparse.Namespace) -> list[str]:
    return [str(options.tables / f"{table}-{part}.csv") for part in ("train", "test")]


def peer_sides(workload: str, files: list[str]) -> list[Side]:
    if workload in ("kmeans", "svm"):
        sides = python_peer("scikit-learn", "sklearn_fits.py", workload, files[0])
        return sides if workload == "kmeans" else sides[-1:]
    script = ["Rscript", str(HERE / "peers" / "fits.R")]
    modes = [workload, "som-pbatch"] if workload == "som-batch" else [workload]
    return [on_each_core_count("R", [*script, mode, *files])[-1] for mode in modes]


def fits(options: argparse.Namespace, folder: str) -> None:
    print_header("Fit", "Table", "Weft", "Peer", "Lead", "Scaling", "Work: ours, theirs")
    for name in options.only or FITS:
        table, model, workload, figure = FITS[name]
        figure = "quantization_error" if figure == "QE" else figure
        files = write_images(folder) if table == "fashion" else files_of(table, options)
        sides = weft("fit", *files, *model.split()) + peer_sides(workload, files)
        race = Race(sides, options.rounds)
        race.require_as_good(figure, higher_is_better=figure != "quantization_error")
        ours, theirs = race.best("Weft"), race.best(race.peers()[0])
        print_row(
            name,
            table,
            duration(ours["seconds"]),
            f"{race.peers()[0]} {duration(theirs['seconds'])}",
            f"{race.lead():.1f}x",
            f"{race.scaling():.2f}x",
            f"{figure.replace('_', ' ')} {ours[figure]:.4g}, {theirs[figure]:.4g}",
        )
    if not options.only:
        job = ("fit", *files_of("letter", options), *"moe restarts 1 epochs 5".split())
        race = Race(weft(*job), options.rounds)
        seconds = duration(race.best("Weft")["seconds"])
        print_row("EM, 5 cycles", "letter", seconds, "", "", f"{race.scaling():.2f}x", "")


def mixtures(options: argparse.Namespace, folder: str) -> None:
    ways = ("em", "em-step", "ascent", "lbfgs", "mlp")
    print_header("Table", *ways)
    for table in ("segment", "satellite", "concrete"):
        figures = weft("ways", files_of(table, options)[0])[-1].run()
        cells = [
            ("" if figures[f"{way}.reached"] else "not in ")
            + f"{figures[f'{way}.cycles']:.0f}, {duration(figures[f'{way}.seconds'])}"
            for way in ways
        ]
        print_row(table, *cells)


def mean_score(files: list[str], model: str) -> str:
    command = [str(BIN / "weft"), "train", files[0], "--test", files[1], "--json", "--model"]
    command += model.split()
    runs = [json.loads(subprocess.check_output([*command, "--seed", seed])) for seed in "012"]
    if runs[0]["task"] == "regress":
        return f"{statistics.mean(run['test']['rmse'] for run in runs):.2f}"
    return f"{100 * statistics.mean(run['test']['accuracy'] for run in runs):.1f}"


def quality(options: argparse.Namespace, folder: str) -> None:
    tables = ("segment", "satellite", "letter", "concrete")
    print_header("`--model`", *tables)
    only_classes = ("lvq --prototypes 10 --rule lvq3", "lvq --prototypes 10", "svm --cost 10")
    for model in ("linear", "mlp", "moe", *only_classes):
        able = tables[:3] if model in only_classes else tables
        cells = [mean_score(files_of(table, options), model) for table in able]
        print_row(f"`{model}`", *cells, *[""] * (len(tables) - len(able)))
