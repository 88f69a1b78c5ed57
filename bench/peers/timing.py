"""What the peers' scripts share."""

import json
import time
from collections.abc import Callable

USES_ADAM = {"small", "fashion", "towers", "gru"}
# The curve fit takes this many steps on all its points in an epoch.
PEAKS_STEPS = 50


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
