"""A training step in PyTorch, with a fused optimiser: torch_steps.py WORKLOAD FOLDER."""

import os
import sys
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from safetensors.torch import load_file

from timing import FULL_STEPS, USES_ADAM, report_epochs

Tensor = Any
Weights = dict[str, Tensor]
LSTM_PARTS = "input.weight", "state.weight", "input.bias"


def perceptron(w: Weights, h: Tensor, y: Tensor, activate: Callable[[Tensor], Tensor]) -> Tensor:
    for i in range(len(w) // 2):
        h = torch.addmm(w[f"layer{i}.bias"], activate(h) if i else h, w[f"layer{i}.weight"])
    return F.cross_entropy(h, y)


def peaks(w: Weights, x: Tensor, y: Tensor) -> Tensor:
    """A row for each peak, so that its loops run along the points."""
    square = ((x - w["centre"][:, None]) / w["width"][:, None]).square()
    shapes = torch.exp(-0.5 * square) + w["tail"][:, None] / torch.sqrt(1 + square)
    return F.mse_loss(w["height"] @ shapes, y)


def own_lstm(w: Weights) -> Callable[[Tensor, Tensor], Tensor]:
    """Puts the parameters of PyTorch's own layer in the place of ours. Its second bias stays 0."""
    inputs, state, bias = (w.pop(f"lstm.{part}") for part in LSTM_PARTS)
    layer = torch.nn.LSTM(len(inputs), len(state), batch_first=True)
    values = inputs.T, state.T, bias, torch.zeros_like(bias)
    layer.load_state_dict(dict(zip(layer.state_dict(), values)))
    layer.bias_hh_l0.requires_grad_(False)
    w.update({name: one for name, one in layer.named_parameters() if one.requires_grad})

    def loss(x: Tensor, y: Tensor) -> Tensor:
        _, (h, _) = layer(x)
        return F.cross_entropy(torch.addmm(w["output.bias"], h[0], w["output.weight"]), y)

    return loss


def main(workload: str, folder: str) -> None:
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    torch.set_flush_denormal(True)
    tensors = load_file(f"{folder}/{workload}.safetensors")
    xs, ys = tensors.pop("x").clone(), tensors.pop("y").clone()
    data = [(xs, ys)] * FULL_STEPS if workload == "peaks" else list(zip(xs, ys.long()))
    w = {name: tensor.clone().requires_grad_() for name, tensor in tensors.items()}
    activate = torch.sigmoid if workload == "online" else torch.relu
    recurrent = own_lstm(w) if workload == "lstm" else None
    optimizer: Any = torch.optim.Adam if workload in USES_ADAM else torch.optim.SGD
    optimizer = optimizer(w.values(), lr=1e-3 if workload in USES_ADAM else 0.01, fused=True)

    def epoch() -> float:
        total = 0.0
        for x, y in data:
            if recurrent:
                loss = recurrent(x, y)
            else:
                loss = peaks(w, x, y) if workload == "peaks" else perceptron(w, x, y, activate)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        return total / len(data)

    report_epochs(epoch, len(data))


if __name__ == "__main__":
    main(*sys.argv[1:])
