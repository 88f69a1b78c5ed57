"""Single ops beside the faster peer, on a small and a large input."""

import argparse
import sys

from measure import Race, duration, print_header, print_row, python_peer, weft

TRIALS = "small/value", "small/gradient", "large/value", "large/gradient"
# Both sides round in f32, and sum in different orders.
LARGEST_GAP = 1e-3
DIFFERS = "differs from"


def cell(race: Race, trial: str) -> str:
    runs = [(side.name, figures) for side, figures in race.runs if trial in figures]
    peers = [(name, figures) for name, figures in runs if name != "Weft"]
    if not peers:
        return ""
    for name, figures in peers:
        if not figures[f"{trial}/gap"] <= LARGEST_GAP:
            return f"{DIFFERS} {name} by {figures[f'{trial}/gap']:.2g}"
    ours = race.least("Weft", trial)
    return f"{duration(ours)}, {min(figures[trial] for _, figures in peers) / ours:.1f}x"


def ops(options: argparse.Namespace, folder: str) -> None:
    sides = weft("ops", folder, *(options.only or ()))
    for peer in ("PyTorch", "JAX"):
        sides += python_peer(peer, "time_ops.py", peer, folder)
    race = Race(sides, options.rounds)
    print_header("Op: time and lead", "Small", "Its gradient", "Large", "Its gradient")
    names = sorted({trial.split("/")[0] for trial in race.runs[0][1]})
    rows = [[f"`{name}`", *(cell(race, f"{name}/{trial}") for trial in TRIALS)] for name in names]
    for row in rows:
        print_row(*row)
    if any(text.startswith(DIFFERS) for row in rows for text in row):
        sys.exit("Some results differ.")
