"""The peers' forms of the ops in bench/ops_of_matrices.cpp."""

from typing import Any


def with_sizes(linalg: Any, solve_triangular: Any) -> dict[str, Any]:
    def eigh(a: Any) -> Any:
        values, vectors = linalg.eigh(a)
        return vectors**2 * values[:, None]

    def svd(a: Any) -> Any:
        u, s, vh = linalg.svd(a, full_matrices=False)
        return u**2 * s[:, None] + vh**2

    def qr(a: Any) -> Any:
        q, r = linalg.qr(a)
        return q + r

    ops = {"solve_triangular": solve_triangular, "eigh": eigh, "svd": svd, "qr": qr}
    return {f"{name} {n}x{n}": op for name, op in ops.items() for n in (4, 12, 32, 200)}


def in_torch() -> dict[str, Any]:
    import torch

    def normal(x: Any, mean: Any, covariance: Any) -> Any:
        return torch.distributions.MultivariateNormal(mean, covariance).log_prob(x)

    ops = with_sizes(torch.linalg, lambda a, b: torch.linalg.solve_triangular(a, b, upper=False))
    return ops | {"multivariate_normal_logpdf": normal}


def in_jax() -> dict[str, Any]:
    import jax
    from jax.scipy import linalg, stats

    ops = with_sizes(jax.numpy.linalg, lambda a, b: linalg.solve_triangular(a, b, lower=True))
    return ops | {"multivariate_normal_logpdf": stats.multivariate_normal.logpdf}
