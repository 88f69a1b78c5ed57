"""The peers' forms of the ops in bench/ops_of_arrays.cpp."""

from typing import Any


def in_torch() -> dict[str, Any]:
    return {}


def in_jax() -> dict[str, Any]:
    return {}
