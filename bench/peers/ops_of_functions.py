"""The peers' forms of the ops in bench/ops_of_functions.cpp."""

from typing import Any


def in_torch() -> dict[str, Any]:
    import torch
    import torch.distributions as D
    import torch.nn.functional as F

    D.Distribution.set_default_validate_args(False)
    plain = "erf erfc lgamma digamma tan asin acos atan round isnan isfinite logaddexp atan2"
    return {name: getattr(torch, name) for name in plain.split()} | {
        "gelu": F.gelu,
        "silu": F.silu,
        "elu": F.elu,
        "log_sigmoid": F.logsigmoid,
        "mod": torch.remainder,
        "normal_logpdf": lambda x, mean, scale: D.Normal(mean, scale).log_prob(x),
        "student_t_logpdf": lambda x, degrees: D.StudentT(degrees).log_prob(x),
        "gamma_logpdf": lambda x, shape, scale: D.Gamma(shape, 1 / scale).log_prob(x),
        "beta_logpdf": lambda x, a, b: D.Beta(a, b).log_prob(x),
        "dirichlet_logpdf": lambda a, x: D.Dirichlet(a).log_prob(x.softmax(1)),
        "poisson_logpmf": lambda mean, k: D.Poisson(mean).log_prob(k),
        "negative_binomial_logpmf": lambda r, m, k: D.NegativeBinomial(r, m / (m + r)).log_prob(k),
        "binomial_logpmf": lambda p, k, n: D.Binomial(n, p).log_prob(k),
        "categorical_logpmf": lambda logits, k: -F.cross_entropy(logits, k, reduction="none"),
        "random_categorical": lambda x: torch.multinomial(
            (x + 99 * (torch.arange(x.shape[1]) == 7)).softmax(1), 1
        ),
    }


def in_jax() -> dict[str, Any]:
    import jax
    import jax.numpy as jnp
    from jax.scipy import special, stats

    # jaxlib 0.10.2 gets atan wrong on AVX-512.
    plain = "tan asin acos round isnan isfinite logaddexp atan2 mod"
    return {name: getattr(jnp, name) for name in plain.split()} | {
        "erf": special.erf,
        "erfc": special.erfc,
        "lgamma": special.gammaln,
        "digamma": special.digamma,
        "gelu": lambda x: jax.nn.gelu(x, approximate=False),
        "silu": jax.nn.silu,
        "elu": jax.nn.elu,
        "log_sigmoid": jax.nn.log_sigmoid,
        "normal_logpdf": stats.norm.logpdf,
        "student_t_logpdf": stats.t.logpdf,
        "gamma_logpdf": lambda x, shape, scale: stats.gamma.logpdf(x, shape, scale=scale),
        "beta_logpdf": stats.beta.logpdf,
        "dirichlet_logpdf": lambda a, x: (
            special.xlogy(a - 1, jax.nn.softmax(x)) - special.gammaln(a)
        ).sum(1)
        + special.gammaln(a.sum(1)),
        "poisson_logpmf": lambda mean, k: stats.poisson.logpmf(k, mean),
        "negative_binomial_logpmf": lambda r, m, k: stats.nbinom.logpmf(k, r, r / (m + r)),
        "binomial_logpmf": lambda p, k, n: stats.binom.logpmf(k, n, p),
        "categorical_logpmf": lambda x, k: jnp.take_along_axis(
            jax.nn.log_softmax(x), k[:, None], 1
        ),
        "random_categorical": lambda x: jax.random.categorical(
            jax.random.key(0), x + 99 * jax.nn.one_hot(7, x.shape[1])
        ),
    }
