"""The peers' forms of the ops in bench/ops_of_functions.cpp."""

from typing import Any


def in_torch() -> dict[str, Any]:
    import torch

    return {"erf": torch.erf}


def in_jax() -> dict[str, Any]:
    import jax

    return {"erf": jax.scipy.special.erf}
