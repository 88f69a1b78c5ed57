"""A training step in PyTorch, with a fused optimiser: torch_steps.py WORKLOAD FOLDER."""

import os
import sys
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from safetensors.torch import load_file

from timing import PEAKS_STEPS, USES_ADAM, report_epochs

Tensor = Any
Weights = dict[str, Tensor]


def perceptron(w: Weights, h: Tensor, y: Tensor, activate: Callable[[Tensor], Tensor]) -> Tensor:
    for i in range(len(w) // 2):
        h = torch.addmm(w[f"layer{i}.bias"], activate(h) if i else h, w[f"layer{i}.weight"])
    return F.cross_entropy(h, y)


def peaks(w: Weights, x: Tensor, y: Tensor) -> Tensor:
    """A row for each peak, so that its loops run along the points."""
    square = ((x - w["centre"][:, None]) / w["width"][:, None]).square()
    shapes = torch.exp(-0.5 * square) + w["tail"][:, None] / torch.sqrt(1 + square)
    return F.mse_loss(w["height"] @ shapes, y)


def main(workload: str, folder: str) -> None:
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    torch.set_flush_denormal(True)
    tensors = load_file(f"{folder}/{workload}.safetensors")
    xs, ys = tensors.pop("x").clone(), tensors.pop("y").clone()
    data = [(xs, ys)] * PEAKS_STEPS if workload == "peaks" else list(zip(xs, ys.long()))
    w = {name: tensor.clone().requires_grad_() for name, tensor in tensors.items()}
    activate = torch.sigmoid if workload == "online" else torch.relu
    optimizer: Any = torch.optim.Adam if workload in USES_ADAM else torch.optim.SGD
    optimizer = optimizer(w.values(), lr=1e-3 if workload in USES_ADAM else 0.01, fused=True)

    def epoch() -> float:
        total = 0.0
        for x, y in data:
            loss = peaks(w, x, y) if workload == "peaks" else perceptron(w, x, y, activate)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        return total / len(data)

    report_epochs(epoch, len(data))


if __name__ == "__main__":
    main(*sys.argv[1:])
