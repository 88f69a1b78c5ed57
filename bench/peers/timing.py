"""What the peers' scripts share."""

import json
import time
from collections.abc import Callable

USES_ADAM = {"small", "fashion", "towers", "gru", "lstm", "lenet", "resnet", "graphnet"}
# These take so many steps on all their data in an epoch.
ON_ALL_DATA = {"peaks", "ode", "hmm", "graphnet"}
# The tensors in a file that are data, in the order that a loss takes them.
DATA = "x", "from", "to", "user", "item", "y"
FULL_STEPS = 50
ODE_STEP = 0.01


def report_epochs(epoch: Callable[[], float], steps: int) -> None:
    """Prints the best time of a step, and the second epoch's loss. The first epoch is not timed."""
    epoch()
    times: list[float] = []
    losses = []
    while len(times) < 2 or sum(times) < 1:
        start = time.perf_counter()
        losses.append(epoch())
        times.append(time.perf_counter() - start)
    print(json.dumps({"seconds": min(times) / steps, "loss": losses[0]}))
