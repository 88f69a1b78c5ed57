"""A training step in PyTorch, with a fused optimiser: torch_steps.py WORKLOAD FOLDER."""

import os
import sys
from typing import Any

import torch
import torch.nn.functional as F
from safetensors.torch import load_file

from timing import USES_ADAM, report_epochs


def main(workload: str, folder: str) -> None:
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    torch.set_flush_denormal(True)
    tensors = load_file(f"{folder}/{workload}.safetensors")
    data = list(zip(tensors.pop("x").clone(), tensors.pop("y").long()))
    w = {name: tensor.clone().requires_grad_() for name, tensor in tensors.items()}
    activate = torch.sigmoid if workload == "online" else torch.relu
    layers = [(w[f"layer{i}.weight"], w[f"layer{i}.bias"]) for i in range(len(w) // 2)]
    optimizer: Any = torch.optim.Adam if workload in USES_ADAM else torch.optim.SGD
    optimizer = optimizer(w.values(), lr=1e-3 if workload in USES_ADAM else 0.01, fused=True)

    def epoch() -> float:
        total = 0.0
        for h, y in data:
            for i, (weight, bias) in enumerate(layers):
                h = torch.addmm(bias, activate(h) if i else h, weight)
            loss = F.cross_entropy(h, y)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        return total / len(data)

    report_epochs(epoch, len(data))


if __name__ == "__main__":
    main(*sys.argv[1:])
