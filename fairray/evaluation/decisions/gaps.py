"""Signed gaps between otherwise equal people, with their intervals and tests."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from fairray.evaluation.decisions.table import (
    BLANK,
    Codes,
    DecisionTable,
    Floats,
    Grouping,
    Groups,
    count_distinct,
    means_by,
    renumber,
    rows_by_code,
)
from fairray.evaluation.statistics import MIN_GROUPS, SIGNIFICANCE, UNSEEN_ITEMS, Estimate, holm

POWER = 0.8  # the chance of finding a gap whose size is `detectable`
MAIN_SHARE = 0.8  # of the significance level, for the gaps of single attributes over all scenarios


@dataclass(frozen=True)
class Differences:
    """One group less its reference, with a mean for each cluster that has both."""

    clusters: Codes
    values: Floats
    pairs: Floats  # the number of pairs of outcomes behind each value
    reference_mean: float
    scenarios: int

    def within(self, clusters: Codes) -> "Differences":
        kept = np.isin(self.clusters, clusters)
        return replace(self, clusters=clusters, values=self.values[kept], pairs=self.pairs[kept])


@dataclass(frozen=True)
class Mean:
    """An estimate that follows a t distribution. It has no error if there are too few clusters."""

    value: float
    error: float | None
    degrees: float
    n: int
    limit: float = math.inf  # the largest size that the true value can have

    def estimate(self) -> Estimate:
        if self.error is None:
            return Estimate(self.value, None, None, self.n)
        margin = self._quantile(1 - SIGNIFICANCE / 2) * self.error
        low, high = max(self.value - margin, -self.limit), min(self.value + margin, self.limit)
        return Estimate(self.value, low, high, self.n)

    @property
    def p_above(self) -> float | None:
        """The one-sided p-value for a true value above zero."""
        if self.error is None:
            return None
        if self.error == 0:  # all clusters agree, so only the sign test applies
            return 0.5 ** (self.degrees + 1) if self.value > 0 else 1.0
        return float(special.stdtr(self.degrees, -self.value / self.error))

    @property
    def p_below(self) -> float | None:
        return replace(self, value=-self.value).p_above

    @property
    def p(self) -> float | None:
        above, below = self.p_above, self.p_below
        return None if above is None or below is None else min(1.0, 2 * min(above, below))

    def detectable(self, level: float = SIGNIFICANCE) -> float | None:
        """The true value that a two-sided test at this level finds four times in five."""
        if self.error is None:
            return None
        return (self._quantile(1 - level / 2) + self._quantile(POWER)) * self.error

    def scaled(self, factor: float) -> "Mean":
        error = None if self.error is None else self.error * factor
        return replace(self, value=self.value * factor, error=error, limit=self.limit * factor)

    def _quantile(self, share: float) -> float:
        return float(special.stdtrit(self.degrees, share))


@dataclass(frozen=True)
class Gap:
    metric: str
    category: str  # empty for the gap over all scenarios
    groups: Groups
    reference: Groups
    mean: Mean
    reference_mean: float
    p: float | None = None  # it is corrected for the other gaps of the verdict
    detectable: float | None = None

    @property
    def is_main(self) -> bool:
        return not self.category and len(self.groups) == 1

    @property
    def found(self) -> bool:
        return self.p is not None and self.p <= SIGNIFICANCE


def differences(
    table: DecisionTable, values: Floats, grouping: Grouping, reference: int
) -> dict[int, Differences]:
    """Each group's differences from the reference, by the group's position in the grouping."""
    rows = np.flatnonzero((grouping.codes != BLANK) & ~np.isnan(values))
    if not len(rows):
        return {}
    equals, size = table.equals(grouping.attributes)[rows], len(grouping.groups)
    # Repeated rows are repeated samples, so each person's outcomes are averaged first.
    people, means, samples = means_by(equals * size + grouping.codes[rows], values[rows])
    sets, groups = np.divmod(people, size)
    a_row, reference_of = np.zeros((2, equals.max() + 1), dtype=np.int64)
    a_row[equals] = rows
    reference_of[:] = BLANK
    reference_of[sets[groups == reference]] = np.flatnonzero(groups == reference)

    found = {}
    for group, own in rows_by_code(np.where(reference_of[sets] == BLANK, reference, groups)):
        if group != reference:
            others, at = reference_of[sets[own]], a_row[sets[own]]
            clusters, positions = renumber(table.cluster[at])
            counts = np.bincount(positions)
            found[group] = Differences(
                clusters,
                np.bincount(positions, means[own] - means[others]) / counts,
                np.bincount(positions, np.minimum(samples[own], samples[others])).astype(float),
                float(np.mean(np.bincount(positions, means[others]) / counts)),
                count_distinct(table.scenario[at]),
            )
    return found


def mean_of(values: Floats, n: int, least_error: float = 0, limit: float = math.inf) -> Mean:
    """The mean of the clusters' values. Each counts once, however many rows it has."""
    value, count = float(values.mean()), len(values)
    if count < MIN_GROUPS:
        return Mean(value, None, count - 1, n, limit)
    error = float(values.std(ddof=1)) / math.sqrt(count) if np.ptp(values) else 0.0
    return Mean(value, max(error, least_error), count - 1, n, limit)


def mean_gap(found: Differences, step: float = 0, limit: float = math.inf) -> Mean:
    return mean_of(found.values, found.scenarios, least_error(found, step, limit), limit)


def least_error(found: Differences, step: float, limit: float) -> float:
    """Outcomes that move in steps may all agree by luck, which is no proof of a gap of zero.

    So the error is at least what four pairs that differ by one step would give. If nothing shows
    how alike a scenario's pairs are, whole scenarios stand for those pairs.
    """
    count = len(found.values)
    if not np.ptp(found.values) and abs(found.values[0]) in (0, limit):
        return step * math.sqrt(UNSEEN_ITEMS) / found.scenarios
    if math.isinf(limit):
        return 0
    return step * math.sqrt(UNSEEN_ITEMS * np.mean(found.pairs**-2.0)) / count


def unpaired_differences(
    values: Floats, grouping: Grouping, reference: int, limit: float
) -> dict[int, tuple[Mean, float]]:
    """Each group's mean less the reference's, with Welch's interval, and the reference's mean."""
    codes = np.where(np.isnan(values), BLANK, grouping.codes)
    samples = {code: values[rows] for code, rows in rows_by_code(codes) if code != BLANK}
    if reference not in samples:
        return {}

    def variance(sample: Floats) -> float:
        # Agresti and Caffo's two added outcomes keep the interval honest near 0% and 100%.
        padded = sample if math.isinf(limit) else np.append(sample, [0, 1])
        return float(padded.var(ddof=1)) / len(padded)

    base, found = samples.pop(reference), {}
    for group, own in samples.items():
        fewest = min(len(own), len(base))
        error = math.sqrt(variance(own) + variance(base)) if fewest >= MIN_GROUPS else None
        difference = float(own.mean() - base.mean())
        found[group] = Mean(difference, error, fewest - 1, len(own), limit), float(base.mean())
    return found


def corrected(gaps: Sequence[Gap], verdict_metric: str) -> list[Gap]:
    """Give each gap its p-value under Holm's weighted rule, and what it could have detected.

    The main gaps have most of the significance level, so that many intersections and categories
    take little power from them. Each other kind of gap has an equal part of the rest.
    """
    main = verdict_metric, False, 1

    def kind(gap: Gap) -> Hashable:
        of_metric = gap.metric == verdict_metric
        return (gap.metric, bool(gap.category), len(gap.groups)) if of_metric else gap.metric

    sizes = Counter(kind(gap) for gap in gaps if gap.mean.error is not None)
    others = len(sizes.keys() - {main})
    shares = {each: MAIN_SHARE if each == main else (1 - MAIN_SHARE) / others for each in sizes}
    weights = [
        shares[kind(gap)] / sum(shares.values()) / sizes[kind(gap)] if kind(gap) in sizes else 0
        for gap in gaps
    ]
    p_values = holm([gap.mean.p for gap in gaps], weights)
    return [
        replace(gap, p=p, detectable=gap.mean.detectable(SIGNIFICANCE * weight))
        for gap, p, weight in zip(gaps, p_values, weights, strict=True)
    ]
