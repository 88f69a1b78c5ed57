"""The peers' forms of the ops in bench/ops_of_arrays.cpp."""

from typing import Any


def in_torch() -> dict[str, Any]:
    import torch

    return {
        "arange": lambda x: x + torch.arange(x.shape[1], dtype=x.dtype),
        "flip": lambda x: x.flip(1),
        "flip down": lambda x: x.flip(0),
        "roll": lambda x: x.roll(7, 1),
        "tile": lambda x: x.tile(2, 3),
        "tril": torch.tril,
        "triu": lambda x: x.triu(1),
        "cumsum": lambda x: x.cumsum(1),
        "cumsum down": lambda x: x.cumsum(0),
        "sort": lambda x: x.sort(dim=1, stable=True).values,
        "argsort down": lambda x: x.argsort(dim=0, stable=True),
        "top_k": lambda x: x.topk(5).values,
        "take_along_axis": lambda x, i: x.gather(1, i),
        "gather": lambda x, i: x.index_select(0, i),
        "einsum of stacks": lambda *x: torch.einsum("bqhd,bkhd->bhqk", *x),
        "einsum of three": lambda a, b, c: a @ (b.T @ c),
        "norm": lambda x: torch.linalg.vector_norm(x, dim=1),
        "sum of two axes": lambda x: x.sum((0, 2)),
        "variance of two axes": lambda x: x.var((0, 1), correction=0),
        "max of two axes": lambda x: x.amax((0, 2)),
    }


def in_jax() -> dict[str, Any]:
    import jax
    import jax.numpy as jnp

    return {
        "arange": lambda x: x + jnp.arange(x.shape[1]),
        "flip": lambda x: jnp.flip(x, 1),
        "flip down": lambda x: jnp.flip(x, 0),
        "roll": lambda x: jnp.roll(x, 7, 1),
        "tile": lambda x: jnp.tile(x, (2, 3)),
        "tril": jnp.tril,
        "triu": lambda x: jnp.triu(x, 1),
        "cumsum": lambda x: x.cumsum(1),
        "cumsum down": lambda x: x.cumsum(0),
        "sort": lambda x: jnp.sort(x, 1),
        "argsort down": lambda x: jnp.argsort(x, 0),
        "top_k": lambda x: jax.lax.top_k(x, 5)[0],
        "take_along_axis": lambda x, i: jnp.take_along_axis(x, i, 1),
        "gather": lambda x, i: x[i],
        "einsum of stacks": lambda *x: jnp.einsum("bqhd,bkhd->bhqk", *x),
        "einsum of three": lambda *x: jnp.einsum("ij,kj,kl->il", *x),
        "norm": lambda x: jnp.linalg.norm(x, axis=1),
        "sum of two axes": lambda x: x.sum((0, 2)),
        "variance of two axes": lambda x: x.var((0, 1)),
        "max of two axes": lambda x: x.max((0, 2)),
    }
