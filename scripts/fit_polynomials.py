"""Prints the coefficients in a file of ops/: fit_polynomials.py NAME. It needs mpmath."""

import sys
from collections.abc import Callable
from typing import Any

import mpmath as mp

Real = Any
Curve = Callable[[Real], Real]


def minimax(
    f: Curve, weight: Curve, low: float, high: float, terms: int, below: int = 0
) -> list[float]:
    """Lawson's algorithm: least squares, with ever more weight where the error is largest.

    With `below`, it fits a quotient of polynomials that both start with 1, and gives their other
    coefficients.
    """
    count = 6 * (terms + below)
    nodes = [low + (high - low) * mp.sin(mp.pi * (i + 0.5) / 2 / count) ** 2 for i in range(count)]
    first = 1 if below else 0

    def row(x: Real) -> list[Real]:
        above = [x ** (first + k) for k in range(terms)]
        return [weight(x) * term for term in above + [-f(x) * x ** (1 + k) for k in range(below)]]

    rows = mp.matrix([row(x) for x in nodes])
    wanted = mp.matrix([weight(x) * (f(x) - first) for x in nodes])
    roots, divisors = [mp.mpf(1)] * count, [mp.mpf(1)] * count
    for _ in range(30 if below else 12):
        scale = mp.diag([root / divisor for root, divisor in zip(roots, divisors)])
        fit = list(mp.lu_solve(scale * rows, scale * wanted))
        divisors = [1 + sum(c * x ** (1 + k) for k, c in enumerate(fit[terms:])) for x in nodes]
        errors = [abs(miss / by) for miss, by in zip(rows * mp.matrix(fit) - wanted, divisors)]
        roots = [root * mp.sqrt(error / max(errors)) for root, error in zip(roots, errors)]
    print(f"// The largest error is {float(max(errors)):.1e}.")
    return [float(coefficient) for coefficient in fit]


def near_zero(square: Real) -> Real:
    return mp.erf(mp.sqrt(square)) / mp.sqrt(square) - 1


def tail(past_one: Real) -> Real:
    return mp.log(mp.erfc(1 + past_one))


def weight_in_tail(past_one: Real) -> Real:
    return mp.erfc(1 + past_one)


def error_function(single: bool) -> list[list[float]]:
    near, far, end, last = (7, 7, 4, 14) if single else (12, 18, 6, 40)
    above, below, powers = (4, 4, 5) if single else (9, 10, 11)
    with mp.workprec(24 if single else 53):
        rounded = +mp.ln2

    def normal_tail(x: Real) -> Real:
        return 2 * mp.ncdf(-x) * mp.exp(x * x / 2 * (2 - rounded / mp.ln2))

    def decay(rest: Real) -> Real:
        return mp.expm1(-rest / 2) / rest

    return [
        minimax(near_zero, lambda _: 1, 0, 1, near),
        minimax(tail, weight_in_tail, 0, end - 1, far),
        minimax(normal_tail, lambda x: 1 / normal_tail(x), 0, last, above, below),
        minimax(decay, lambda rest: rest * mp.exp(rest / 2), -0.6932, 0.6932, powers),
    ]


def trigonometry(single: bool) -> list[list[float]]:
    def excess(square: Real) -> Real:
        return (mp.atan(mp.sqrt(square)) / mp.sqrt(square) - 1) / square

    return [minimax(excess, lambda square: square + 0.01, 0, 1, 8 if single else 20)]


def gamma(single: bool) -> list[list[float]]:
    root = mp.findroot(mp.digamma, 1.5)

    def without_root(t: Real) -> Real:
        return mp.digamma(1.5 + t) * (1.5 + t) / (1.5 + t - root)

    return [
        minimax(lambda t: mp.loggamma(2 + t) / t, lambda _: 1, -0.5, 0.5, 8 if single else 18),
        minimax(without_root, lambda _: 1, -0.5, 0.5, 7 if single else 16),
    ]


if __name__ == "__main__":
    mp.mp.dps = 120
    fits = {file.__name__: file for file in (error_function, trigonometry, gamma)}[sys.argv[1]]
    for digits in (9, 17):
        for fit in fits(digits == 9):
            print(", ".join(f"{coefficient:.{digits}g}" for coefficient in fit))
