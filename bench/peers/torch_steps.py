"""A training step in PyTorch, with a fused optimiser: torch_steps.py WORKLOAD FOLDER."""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from safetensors.torch import load_file

from timing import DATA, FULL_STEPS, ON_ALL_DATA, USES_ADAM, report_epochs

Tensor = Any
Weights = dict[str, Tensor]
LSTM_PARTS = "input.weight", "state.weight", "input.bias"


def perceptron(w: Weights, h: Tensor, y: Tensor, activate: Callable[[Tensor], Tensor]) -> Tensor:
    for i in range(len(w) // 2):
        h = dense(w, f"layer{i}", activate(h) if i else h)
    return F.cross_entropy(h, y)


def peaks(w: Weights, x: Tensor, y: Tensor) -> Tensor:
    """A row for each peak, so that its loops run along the points."""
    square = ((x - w["centre"][:, None]) / w["width"][:, None]).square()
    shapes = torch.exp(-0.5 * square) + w["tail"][:, None] / torch.sqrt(1 + square)
    return F.mse_loss(w["height"] @ shapes, y)


def dense(w: Weights, name: str, x: Tensor) -> Tensor:
    return torch.addmm(w[f"{name}.bias"], x, w[f"{name}.weight"])


def as_filters(weight: Tensor, size: int) -> Tensor:
    """Our weight of a convolution, in PyTorch's order of axes and with its channels last."""
    filters = weight.detach().reshape(size, size, -1, weight.shape[1]).permute(3, 2, 0, 1)
    return filters.contiguous(memory_format=torch.channels_last).requires_grad_()


def lenet(w: Weights, x: Tensor, y: Tensor) -> Tensor:
    h = x.permute(0, 3, 1, 2)
    for name in ("first", "second"):
        h = F.max_pool2d(F.conv2d(h, w[f"{name}.weight"], w[f"{name}.bias"]).relu_(), 2)
    h = dense(w, "hidden", h.permute(0, 2, 3, 1).flatten(1)).relu_()
    return F.cross_entropy(dense(w, "output", h), y)


def resnet(w: Weights, x: Tensor, y: Tensor) -> Tensor:
    def layer(h: Tensor, i: int) -> Tensor:
        return F.conv2d(h, w[f"layer{i}.weight"], w[f"layer{i}.bias"], padding=1)

    h = x.permute(0, 3, 1, 2)
    for i in (0, 2):
        h = (h + layer(layer(h, i).relu_(), i + 1)).relu_()
    return F.cross_entropy(dense(w, "output", h.mean((2, 3))), y)


def graphnet(w: Weights, h: Tensor, senders: Tensor, receivers: Tensor, y: Tensor) -> Tensor:
    for i in range(3):
        sent = h.index_select(0, senders)
        heard = torch.zeros_like(h).scatter_add_(0, receivers[:, None].expand_as(sent), sent)
        h = (dense(w, f"own{i}", h) + dense(w, f"heard{i}", 0.2 * heard)).relu_()
    return F.cross_entropy(dense(w, "output", h), y)


def ratings(w: Weights, user: Tensor, item: Tensor, y: Tensor) -> Tensor:
    users = F.embedding(user, w["users.weight"], sparse=True)
    return F.mse_loss((users * F.embedding(item, w["items.weight"], sparse=True)).sum(1), y)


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


def loss_function(workload: str, w: Weights) -> Callable[..., Tensor]:
    if workload == "lstm":
        return own_lstm(w)
    for name in w:
        if workload == "lenet" and name in ("first.weight", "second.weight"):
            w[name] = as_filters(w[name], 5)
        if workload == "resnet" and name.startswith("layer") and name.endswith("weight"):
            w[name] = as_filters(w[name], 3)
    others: list[Callable[..., Tensor]] = [peaks, lenet, resnet, graphnet, ratings]
    for loss in others:
        if loss.__name__ == workload:
            return partial(loss, w)
    return partial(perceptron, w, activate=torch.sigmoid if workload == "online" else torch.relu)


def main(workload: str, folder: str) -> None:
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    torch.set_flush_denormal(True)
    tensors = load_file(f"{folder}/{workload}.safetensors")
    columns = [tensors.pop(name).clone() for name in DATA if name in tensors]
    columns = [one if one.is_floating_point() else one.long() for one in columns]
    data = [tuple(columns)] * FULL_STEPS if workload in ON_ALL_DATA else list(zip(*columns))
    w = {name: tensor.clone().requires_grad_() for name, tensor in tensors.items()}
    loss_of = loss_function(workload, w)
    optimizer: Any = torch.optim.Adam if workload in USES_ADAM else torch.optim.SGD
    rate = 1e-3 if workload in USES_ADAM else 0.01
    # The fused optimisers take no sparse gradient.
    optimizer = optimizer(w.values(), lr=rate, fused=workload != "ratings")

    def epoch() -> float:
        total = 0.0
        for minibatch in data:
            loss = loss_of(*minibatch)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        return total / len(data)

    report_epochs(epoch, len(data))


if __name__ == "__main__":
    main(*sys.argv[1:])
