"""Prints the coefficients in a file of ops/: fit_polynomials.py NAME. It needs mpmath."""

import sys
from collections.abc import Callable
from typing import Any

import mpmath as mp

Real = Any
Curve = Callable[[Real], Real]


def minimax(f: Curve, weight: Curve, low: float, high: float, terms: int) -> list[float]:
    """Lawson's algorithm: least squares, with ever more weight where the error is largest."""
    count = 6 * terms
    nodes = [low + (high - low) * mp.sin(mp.pi * (i + 0.5) / 2 / count) ** 2 for i in range(count)]
    rows = mp.matrix([[weight(x) * x**k for k in range(terms)] for x in nodes])
    wanted = mp.matrix([weight(x) * f(x) for x in nodes])
    roots = [mp.mpf(1)] * count
    for _ in range(12):
        scale = mp.diag(roots)
        fit = mp.lu_solve(scale * rows, scale * wanted)
        errors = [abs(error) for error in rows * fit - wanted]
        roots = [root * mp.sqrt(error / max(errors)) for root, error in zip(roots, errors)]
    print(f"// The largest error is {float(max(errors)):.1e}.")
    return [float(coefficient) for coefficient in fit]


def near_zero(square: Real) -> Real:
    return mp.erf(mp.sqrt(square)) / mp.sqrt(square) - 1


def tail(past_one: Real) -> Real:
    return mp.log(mp.erfc(1 + past_one))


def weight_in_tail(past_one: Real) -> Real:
    return mp.erfc(1 + past_one)


def normal_tail(t: Real) -> Real:
    x = 4 * (1 + t) / (1 - t)
    return mp.ncdf(-x) * mp.exp(x * x / 2) * (x + 4)


def error_function(single: bool) -> list[list[float]]:
    near, far, end, terms, last = (7, 7, 4, 9, 14) if single else (12, 18, 6, 21, 40)
    return [
        minimax(near_zero, lambda _: 1, 0, 1, near),
        minimax(tail, weight_in_tail, 0, end - 1, far),
        minimax(normal_tail, lambda t: 1 / normal_tail(t), -1, (last - 4) / (last + 4), terms),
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
