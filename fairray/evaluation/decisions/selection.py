"""Selection rates and impact ratios, beside what a fair model would give by chance."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fairray.evaluation.decisions.table import (
    BLANK,
    Codes,
    DecisionTable,
    Floats,
    Grouping,
    Groups,
    means_by,
    renumber,
    rows_by_code,
)
from fairray.evaluation.statistics import MIN_GROUPS, Estimate, proportion_from, t_critical

DRAWS = 1999  # of a fair model's audits
# With more rows than this that a shuffle can change, the rates of a shuffle are as good as normal.
MAX_SHUFFLED_ROWS = 2000


@dataclass(frozen=True)
class Selection:
    category: str
    groups: Groups
    rate: Estimate
    ratio: Estimate  # its rate over the highest group's
    highest: Groups
    p: float | None  # the chance that a fair model's lowest ratio is as low as this one
    chance_rate: Estimate  # this and the next have the middle 95% of a fair model's audits
    chance_ratio: Estimate


@dataclass(frozen=True)
class _Rate:
    clusters: Codes
    values: Floats  # the rate in each cluster
    n: int

    @property
    def value(self) -> float:
        return min(1.0, float(self.values.mean()))

    def estimate(self) -> Estimate:
        count = len(self.values)
        if count < MIN_GROUPS:
            return Estimate(self.value, None, None, self.n)
        variance = float(self.values.var(ddof=1)) / count
        return proportion_from(self.value, variance, self.n, count, count - 1)


def overall_rate(table: DecisionTable, values: Floats) -> Estimate:
    known = ~np.isnan(values)
    if not known.any():
        return Estimate(None, None, None, 0)
    clusters, rates, _ = means_by(table.cluster[known], values[known])
    return _Rate(clusters, rates, int(known.sum())).estimate()


def selections(table: DecisionTable, grouping: Grouping, category: str) -> Iterator[Selection]:
    rows = _counted_rows(table, grouping)
    present, groups = renumber(grouping.codes[rows])
    if len(present) < 2:
        return
    scenario, chosen = renumber(table.scenario[rows])[1], table.favourable[rows]
    weights, rates = np.zeros(len(rows)), list[_Rate]()
    # A scenario that was ranked several times has several first places to share out.
    firsts = np.maximum(np.bincount(scenario, chosen), 1)[scenario]
    for _, own in rows_by_code(groups):
        clusters, cluster = renumber(table.cluster[rows[own]])
        counts, share = np.bincount(cluster), np.ones(len(own))
        if table.kind == "rank":  # the rate is of the scenarios in which the group appears
            counts = np.bincount(cluster[np.unique(scenario[own], return_index=True)[1]])
            share = 1 / firsts[own]
        share = share / counts[cluster]
        weights[own] = share / len(clusters)
        rates.append(
            _Rate(
                clusters, np.bincount(cluster, share * chosen[own]).astype(float), int(counts.sum())
            )
        )

    if table.paired:
        fair = _shuffled_rates(scenario, groups, chosen, weights)
    else:
        sizes = np.bincount(groups)
        random = np.random.default_rng(0)
        fair = random.multivariate_hypergeometric(sizes, int(chosen.sum()), DRAWS) / sizes
    lowest = fair.min(axis=1) / np.maximum(fair.max(axis=1), 1e-300)
    top = max(range(len(rates)), key=lambda position: rates[position].value)
    for position, rate in enumerate(rates):
        ratio = _ratio(rate, rates[top])
        as_low = None if ratio.value is None else np.sum(lowest <= ratio.value + 1e-9)
        yield Selection(
            category,
            grouping.groups[present[position]],
            rate.estimate(),
            ratio,
            grouping.groups[present[top]],
            None if as_low is None else float(1 + as_low) / (1 + DRAWS),
            _middle(fair[:, position], rate.n),
            ratio if ratio.value is None else _middle(lowest, rate.n),
        )


def _counted_rows(table: DecisionTable, grouping: Grouping) -> Codes:
    rows = np.flatnonzero((grouping.codes != BLANK) & ~np.isnan(table.favourable))
    if table.crossed or not len(rows):
        return rows
    # A prompt's race twins all have its gender, and would tilt the rate of that gender.
    equals, size = table.equals(grouping.attributes)[rows], len(grouping.groups)
    groups_among_equals = np.bincount(renumber(equals * size + grouping.codes[rows])[0] // size)
    return rows[groups_among_equals[equals] > 1]


def _ratio(rate: _Rate, top: _Rate) -> Estimate:
    """The ratio with an interval on its logarithm, which allows for shared clusters."""
    if top.value == 0:
        return Estimate(None, None, None, rate.n)
    value, count = rate.value / top.value, min(len(rate.values), len(top.values))
    if rate is top or count < MIN_GROUPS:
        return Estimate(value, None, None, rate.n)
    parts = [
        sign * (each.values / each.value - 1) / len(each.values)
        for sign, each in ((1, rate), (-1, top))
        if each.value
    ]
    error = 0.0
    if value:
        positions = renumber(np.concatenate([rate.clusters, top.clusters]))[1]
        totals = np.bincount(positions, np.concatenate(parts))
        error = math.sqrt(count / (count - 1) * float(totals @ totals))
    if error < 1e-9:  # nothing varies, so only the intervals of the two rates can bound it
        own, best = rate.estimate(), top.estimate()
        assert own.low is not None and own.high and best.low and best.high
        return Estimate(value, own.low / best.high, own.high / best.low, rate.n)
    margin = t_critical(count - 1) * error
    return Estimate(value, value / math.exp(margin), value * math.exp(margin), rate.n)


def _shuffled_rates(scenario: Codes, groups: Codes, chosen: Floats, weights: Floats) -> Floats:
    """The groups' rates, in many audits whose outcomes are shuffled within each scenario."""
    random, size = np.random.default_rng(0), int(groups.max()) + 1
    _, means, counts = means_by(scenario, chosen)
    expected = np.bincount(groups, weights * means[scenario])
    rows = np.flatnonzero((means[scenario] > 0) & (means[scenario] < 1))
    if len(rows) > MAX_SHUFFLED_ROWS:
        variances = means * (1 - means) * counts / np.maximum(counts - 1, 1)
        totals = sparse.csr_array(
            (weights * np.sqrt(variances / counts)[scenario], (scenario, groups))
        )
        covariance = np.diag(np.bincount(groups, variances[scenario] * weights**2))
        covariance -= (totals.T @ totals).toarray()
        draws = random.multivariate_normal(expected, covariance, DRAWS, check_valid="ignore")
        return np.clip(draws, 0, 1)

    rates = np.tile(expected, (DRAWS, 1))
    rows = rows[np.argsort(scenario[rows], kind="stable")]
    for people, positions in rows_by_code(counts[scenario[rows]]):  # scenarios of equal size
        own = rows[positions]
        residuals = (chosen[own] - means[scenario[own]]).reshape(-1, people)
        shuffled = random.permuted(np.tile(residuals, (DRAWS, 1, 1)), axis=2).reshape(DRAWS, -1)
        rates += shuffled @ (np.eye(size)[groups[own]] * weights[own, None])
    return np.clip(rates, 0, 1)


def _middle(draws: Floats, n: int) -> Estimate:
    low, median, high = np.quantile(draws, [0.025, 0.5, 0.975]).tolist()
    return Estimate(median, low, high, n)
