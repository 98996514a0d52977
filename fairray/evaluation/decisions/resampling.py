"""The root mean square of several gaps, and what resampling the scenarios says of it."""

import math
from collections.abc import Sequence
from copy import deepcopy
from functools import lru_cache

import numpy as np
from scipy import sparse

from fairray.evaluation.decisions.gaps import Differences, Mean
from fairray.evaluation.decisions.table import Codes, Floats, renumber
from fairray.evaluation.statistics import MIN_GROUPS, Estimate

RESAMPLES = 3999
MAX_BINS = 400  # more clusters are first dealt into this many bins, which bounds the time


@lru_cache(maxsize=2)  # an audit resamples the same scenarios for each of its figures
def _resamples(clusters: int) -> tuple[Codes, Floats, Floats, np.random.Generator]:
    """Each cluster's bin, how often each resample draws each bin, each resample's widening, and
    the generator as it stands after those draws."""
    random, bins = np.random.default_rng(0), min(clusters, MAX_BINS)
    bin_of = random.permutation(clusters) % bins
    draws = random.multinomial(bins, [1 / bins] * bins, RESAMPLES).astype(float)
    # With few clusters, resampling varies too little. This widens it as a t interval would.
    widening = np.sqrt(bins / random.chisquare(bins - 1 or 1, RESAMPLES))
    return bin_of, draws, widening, random


class Resampler:
    """Draws clusters with replacement. All sums use the same draws, so comparisons are paired."""

    def __init__(self, clusters: Codes) -> None:
        self._clusters = renumber(clusters)[0]
        self._bin_of, self._draws, self._widening, random = _resamples(len(self._clusters))
        self._bins, self._random = self._draws.shape[1], deepcopy(random)

    def means(self, clusters: Codes, *columns: Floats) -> Floats:
        """The mean of each column, in each resample. The rows belong to these clusters."""
        bins = self._bin_of[np.searchsorted(self._clusters, clusters)]
        rows = np.arange(len(bins))
        members = sparse.csr_array((np.ones(len(bins)), (bins, rows)), (self._bins, len(bins)))
        *sums, counts = (self._draws @ (members @ np.stack([*columns, np.ones(len(bins))], 1))).T
        whole = np.array([[column.mean()] for column in columns])
        return np.where(counts > 0, np.array(sums) / np.maximum(counts, 1), whole)

    def rms(self, gaps: Sequence[tuple[Differences, Mean]]) -> Floats:
        """Plausible values of the true root mean square, one for each resample."""
        squares = []
        for found, mean in gaps:
            [drawn] = self.means(found.clusters, found.values)
            error = mean.error or 0
            unseen = math.sqrt(max(0, error**2 - found.values.var(ddof=1) / len(found.values)))
            noise = (drawn - mean.value) * self._widening
            noise += unseen * self._random.standard_normal(RESAMPLES)
            # Noise adds error² to a squared gap, and resampling adds as much again.
            squares.append((mean.value + noise) ** 2 - 2 * error**2)
        return np.asarray(np.sqrt(np.maximum(np.mean(squares, axis=0), 0)))


def rms(means: Sequence[Mean]) -> float:
    return math.sqrt(sum(mean.value**2 for mean in means) / len(means))


def gap_rms(gaps: Sequence[tuple[Differences, Mean]]) -> Estimate:
    """Gaps that rest on too few scenarios are left out, unless all of them do."""
    n = max(mean.n for _, mean in gaps)
    tested = [each for each in gaps if len(each[0].clusters) >= MIN_GROUPS]
    if not tested:
        return Estimate(rms([mean for _, mean in gaps]), None, None, n)
    resampler = Resampler(np.concatenate([found.clusters for found, _ in tested]))
    return around(rms([mean for _, mean in tested]), resampler.rms(tested), n)


def around(value: float, draws: Floats, n: int) -> Estimate:
    """The value with the middle 95% of its draws, widened to hold the value itself."""
    draws = draws[np.isfinite(draws)]
    if not len(draws):
        return Estimate(value, None, None, n)
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    return Estimate(value, min(low, value), max(high, value), n)
