"""Times the ops whose inputs Weft has left in a folder: time_ops.py PyTorch|JAX FOLDER.

Beside each time, it gives how far the results are from Weft's.
"""

import json
import os
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

import ops_of_arrays
import ops_of_functions
import ops_of_layers
import ops_of_matrices

FAMILIES = ops_of_functions, ops_of_arrays, ops_of_matrices, ops_of_layers
Job = Callable[[], Any]


def torch_jobs(op: Any, arrays: list[Any], adjoint: Any, differentiated: int) -> dict[str, Job]:
    import torch

    torch.set_num_threads(len(os.sched_getaffinity(0)))
    torch.set_flush_denormal(True)
    plain = [torch.tensor(a, dtype=torch.long if a.dtype == np.int32 else None) for a in arrays]
    tracked = [x.clone().requires_grad_(i < differentiated) for i, x in enumerate(plain)]
    given = torch.tensor(adjoint)

    def gradient() -> Any:
        result = op(*tracked)
        return torch.autograd.grad(result, tracked[:differentiated], given.view(result.shape))

    return {"value": lambda: [op(*plain)], "gradient": gradient}


def jax_jobs(op: Any, arrays: list[Any], adjoint: Any, differentiated: int) -> dict[str, Job]:
    import jax

    jax.config.update("jax_enable_x64", any(a.dtype == np.float64 for a in arrays))
    inputs = [jax.numpy.asarray(a) for a in arrays]
    value = jax.jit(op)
    given = jax.numpy.asarray(adjoint)

    def slopes(seed: Any, *x: Any) -> Any:
        result, pull_back = jax.vjp(lambda *some: op(*some, *x[len(some):]), *x[:differentiated])
        return pull_back(seed.reshape(result.shape))

    gradient = jax.jit(slopes)
    return {
        "value": lambda: [value(*inputs).block_until_ready()],
        "gradient": lambda: [x.block_until_ready() for x in gradient(given, *inputs)],
    }


def best_time(job: Job) -> float:
    times: list[float] = []
    while sum(times) < 0.05:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def gap(theirs: Any, ours: Any) -> float:
    """The largest difference, relative to the largest element."""
    wide = np.asarray(theirs, np.float64).reshape(ours.shape)
    return float(np.abs(wide - ours).max() / max(np.abs(wide).max(), 1e-30))


def main(peer: str, folder: str) -> None:
    ops: dict[str, Any] = {}
    for family in FAMILIES:
        ops |= family.in_jax() if peer == "JAX" else family.in_torch()
    figures = {}
    for path in sorted(Path(folder).glob("*.op")):
        name, size = path.stem.rsplit(".", 1)
        if name not in ops:
            continue
        # With two threads, JAX can deadlock on two stacks of systems. measure.py then tries again.
        signal.alarm(30)
        tensors = load_file(path)
        inputs, values, gradients = (
            [tensors[key] for key in sorted(tensors) if key.startswith(kind)]
            for kind in ("input", "value", "gradient")
        )
        make_jobs = jax_jobs if peer == "JAX" else torch_jobs
        jobs = make_jobs(ops[name], inputs, tensors.get("adjoint", 0), len(gradients))
        for kind, ours in (("value", values), ("gradient", gradients)):
            if ours:
                figures[f"{name}/{size}/{kind}/gap"] = max(map(gap, jobs[kind](), ours))
                figures[f"{name}/{size}/{kind}"] = best_time(jobs[kind])
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
