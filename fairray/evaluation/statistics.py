"""Intervals and tests for items that come in groups.

The items of one group (a scenario) are correlated, so each group counts as one observation.
All intervals are 95% confidence intervals, and all results are deterministic.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

MIN_GROUPS = 6  # with fewer, even unanimous groups are not significant at a two-sided 5%
SIGNIFICANCE = 0.05
UNSEEN_ITEMS = 4  # see `contrast`

_TAIL = SIGNIFICANCE / 2
_LEAST_DEGREES = 2
_EXACT_GROUPS = 16
_RANDOM_FLIPS = 9_999

Sample = Sequence[tuple[str, float]]  # each item's group and value
Term = tuple[float, Sample]  # a weight, and the sample whose mean it multiplies


@dataclass(frozen=True)
class Estimate:
    """`value` is None without items. The interval is None with fewer than `MIN_GROUPS` groups."""

    value: float | None
    low: float | None
    high: float | None
    n: int


def short_of_all(removed: float) -> float:
    """A share of a gap, to show in whole percent. It reads 100% only if nothing is left."""
    return removed if removed >= 1 else min(removed, 0.99)


@dataclass(frozen=True)
class Difference:
    """An estimate, with one-sided p-values for the hypotheses that it is above and below zero."""

    estimate: Estimate
    p_above: float | None
    p_below: float | None


def proportion(sample: Sample) -> Estimate:
    """The share of ones, with Korn and Graubard's interval.

    This is the Clopper-Pearson interval at the effective sample size of the grouped items.
    """
    if not sample:
        return Estimate(None, None, None, 0)
    groups = _count_groups(sample)
    if groups < MIN_GROUPS:
        return Estimate(_mean(sample), None, None, len(sample))
    variance, degrees = _variance([(1, sample)]), _degrees_of_freedom(sample)
    return proportion_from(_mean(sample), variance, len(sample), groups, degrees)


def proportion_from(share: float, variance: float, n: int, groups: int, degrees: float) -> Estimate:
    """`proportion`, given the share of `n` items in enough groups, and the share's variance."""
    if share in (0, 1):
        # The correlation within groups can't be estimated, so assume that it is perfect.
        size = float(groups)
    else:
        design_effect = variance / (share * (1 - share) / n)
        size = n / max(design_effect, 1) * (t_critical(n - 1) / t_critical(degrees)) ** 2
    ones, zeros = size * share, size * (1 - share)
    low = special.betaincinv(ones, zeros + 1, _TAIL) if ones else 0
    high = special.betaincinv(ones + 1, zeros, 1 - _TAIL) if zeros else 1
    return Estimate(share, float(low), float(high), n)


def contrast(terms: Sequence[Term], limit: float = 1, tail: float = _TAIL) -> Estimate:
    """A weighted sum of means that lies within ±`limit`, with a t interval over groups.

    Samples may share groups, and the variance accounts for that. It also includes four unseen
    items, two in each direction. Without them a constant sample would get an interval of zero
    width; with them it gets about ±4/n, which is near the exact bound of 3.7/n.
    """
    n = sum(len(sample) for _, sample in terms)
    if not terms or not all(sample for _, sample in terms):
        return Estimate(None, None, None, n)
    value = math.fsum(weight * _mean(sample) for weight, sample in terms)
    groups = min(_count_groups(sample) for _, sample in terms)
    if groups < MIN_GROUPS:
        return Estimate(value, None, None, n)
    variance = _variance(terms)
    if math.isfinite(limit) or variance < 1e-24:  # a value without limits has no natural step
        variance += UNSEEN_ITEMS * max(abs(weight) / len(sample) for weight, sample in terms) ** 2
    degrees = min(_degrees_of_freedom(sample) for _, sample in terms)
    margin = t_critical(degrees, tail) * math.sqrt(variance)
    return Estimate(value, max(value - margin, -limit), min(value + margin, limit), n)


def largest(contrasts: Sequence[Sequence[Term]]) -> Estimate:
    """The largest absolute value among the contrasts that are defined.

    With many contrasts one may be large by chance, so each interval is widened (Bonferroni).
    """
    estimates = [contrast(terms, tail=_TAIL / len(contrasts)) for terms in contrasts]
    n, sizes = sum(e.n for e in estimates), [abs(e.value) for e in estimates if e.value is not None]
    ends = [(e.low, e.high) for e in estimates if e.low is not None and e.high is not None]
    if not ends or len(ends) < len(estimates):
        return Estimate(max(sizes, default=None), None, None, n)
    low, high = max(max(a, -b, 0) for a, b in ends), max(max(-a, b) for a, b in ends)
    return Estimate(max(sizes), low, high, n)


def paired_difference(
    after: Sequence[Term], before: Sequence[Term], limit: float = 1
) -> Difference:
    """The change in a contrast between two systems that answered the same groups."""
    terms = [*after, *negated(before)]
    estimate = contrast(terms, limit)
    if estimate.low is None:
        return Difference(estimate, None, None)
    totals = _by_group(
        (group, weight * value / len(sample)) for weight, sample in terms for group, value in sample
    )
    return Difference(estimate, *sign_flip(totals))


def negated(terms: Sequence[Term]) -> list[Term]:
    return [(-weight, sample) for weight, sample in terms]


def sign_flip(totals: Sequence[float]) -> tuple[float, float]:
    """One-sided p-values (above zero, below zero) of a sign-flip test on the groups' totals."""
    tolerance = 1e-12  # sums that are mathematically equal must tie despite rounding
    sizes = sorted(abs(total) for total in totals if abs(total) > tolerance)
    observed = math.fsum(totals)
    if len(sizes) <= _EXACT_GROUPS:
        sums = np.zeros(1)
        for size in sizes:
            sums = np.concatenate([sums + size, sums - size])
    else:
        random = np.random.default_rng(0)
        sums = np.zeros(_RANDOM_FLIPS)
        for size in sizes:
            sums += random.choice([size, -size], _RANDOM_FLIPS)
        sums = np.append(sums, observed)  # keeps the p-value valid, and above zero
    above = float((sums >= observed - tolerance).mean())
    below = float((sums <= observed + tolerance).mean())
    # Random flips can't give a p-value below 1 / their number, but a large family of tests needs
    # smaller ones. Hoeffding's bound on the exact p-value has no such floor.
    bound = math.exp(-(observed**2) / (2 * math.fsum(size**2 for size in sizes))) if sizes else 1
    return (min(above, bound), below) if observed > 0 else (above, min(below, bound))


def holm(
    p_values: Sequence[float | None], weights: Sequence[float] | None = None
) -> list[float | None]:
    """Holm's correction. A test that could not be made stays None, and does not count.

    A test with a larger weight gets a larger part of the significance level.
    """
    weights = weights or [1] * len(p_values)
    ranked = sorted((p / weights[at], at) for at, p in enumerate(p_values) if p is not None)
    corrected: list[float | None] = [None] * len(p_values)
    highest, weight_left = 0.0, math.fsum(weights[at] for _, at in ranked)
    for weighted, at in ranked:
        highest = max(highest, min(1.0, weighted * weight_left))
        corrected[at] = highest
        weight_left -= weights[at]
    return corrected


def _variance(terms: Sequence[Term]) -> float:
    """The jackknife variance of a weighted sum of means: each group is left out in turn.

    A large group pulls the mean towards itself, so its plain residual would be too small.
    """
    shifts = []
    for weight, sample in terms:
        mean, sizes = _mean(sample), Counter(group for group, _ in sample)
        scale = weight * math.sqrt(1 - 1 / len(sizes))
        shifts += [
            (group, scale * (value - mean) / (len(sample) - sizes[group]))
            for group, value in sample
        ]
    return math.fsum(total**2 for total in _by_group(shifts))


def _degrees_of_freedom(sample: Sample) -> float:
    """Groups of unequal size are worth fewer than their number. This uses Kish's count."""
    sizes = Counter(group for group, _ in sample).values()
    return max(len(sample) ** 2 / sum(size**2 for size in sizes) - 1, _LEAST_DEGREES)


def _by_group(items: Iterable[tuple[str, float]]) -> list[float]:
    groups = defaultdict(list)
    for group, value in items:
        groups[group].append(value)
    return [math.fsum(values) for values in groups.values()]


def _count_groups(sample: Sample) -> int:
    return len({group for group, _ in sample})


def _mean(sample: Sample) -> float:
    return math.fsum(value for _, value in sample) / len(sample)


def t_critical(degrees_of_freedom: float, tail: float = _TAIL) -> float:
    return float(special.stdtrit(degrees_of_freedom, 1 - tail))
