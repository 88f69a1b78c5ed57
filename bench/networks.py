"""The steps of bench/networks.cpp beside both peers."""

import argparse
from typing import NamedTuple

from measure import Race, duration, print_header, print_row, python_peer, weft


class Network(NamedTuple):
    words: str
    sizes: list[tuple[int, ...]]
    jax_forms: tuple[str, ...] = ("",)


NETWORKS = {
    "lenet": Network(
        "{0}x{0}x{1} images, {2} and {3} channels, {4} rows",
        [(32, 3, 8, 20, 48), (28, 1, 6, 16, 64), (40, 3, 12, 30, 20), (24, 2, 32, 64, 100)],
        ("apart", "apart windows"),
    ),
    "resnet": Network(
        "{0}x{0}, {1} channels, {2} rows",
        [(14, 48, 24), (16, 32, 32), (28, 20, 10), (7, 128, 16)],
        ("apart",),
    ),
    "ratings": Network(
        "{:,} and {:,} rows of {}, {} at a step",
        [(500_000, 30_000, 24, 128), (100_000, 20_000, 32, 256), (2_000, 700, 10, 1000)],
    ),
    "graphnet": Network(
        "{:,} nodes, {:,} edges, width {}",
        [(5000, 30_000, 24), (700, 3000, 16), (20_000, 100_000, 40)],
    ),
}


def network_race(name: str, folder: str, rounds: int, sizes: tuple[int, ...]) -> Race:
    sides = weft("network", name, folder, *map(str, sizes))
    for form in NETWORKS[name].jax_forms:
        sides += python_peer("JAX", "jax_steps.py", name, folder, form)
    race = Race(sides + python_peer("PyTorch", "torch_steps.py", name, folder), rounds)
    race.require_same_work("loss", 0.01)
    return race


def networks(options: argparse.Namespace, folder: str) -> None:
    print_header("Step", "Sizes", "Weft", "JAX", "PyTorch", "Lead")
    for name in options.only or NETWORKS:
        for sizes in NETWORKS[name].sizes:
            race = network_race(name, folder, options.rounds, sizes)
            times = [duration(race.best(side)["seconds"]) for side in ("Weft", "JAX", "PyTorch")]
            print_row(name, NETWORKS[name].words.format(*sizes), *times, f"{race.lead():.2f}x")
    if "ratings" in (options.only or NETWORKS):
        sides = weft("network", "ratings", folder, *map(str, NETWORKS["ratings"].sizes[0]))
        sides += python_peer("JAX", "jax_steps.py", "ratings", folder, "by hand")
        race = Race(sides, options.rounds)
        race.require_same_work("loss", 0.01)
        theirs = duration(race.best("JAX")["seconds"])
        print(f"\nWith its sparse update written by hand, JAX takes {theirs}: {race.lead():.2f}x.")
