"""Whether any one group's gap has grown, or has turned into its opposite.

The overall gap can fall while an intersection or a category gets worse, so all are tested.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairray.evaluation.checks import Check, change_in_size, corrected
from fairray.evaluation.decisions.audit import MISSING_GAP, Measure
from fairray.evaluation.decisions.gaps import Differences, Mean, differences
from fairray.evaluation.decisions.table import DecisionTable, Floats, slice_name
from fairray.evaluation.statistics import MIN_GROUPS, Difference

MOST_NAMED = 3  # failures, in a reason


@dataclass(frozen=True)
class GroupChange:
    size: Check  # of the gap without its sign. Its p-values are not corrected
    before: Mean
    after: Mean
    tolerance: float
    is_main: bool  # it is a single attribute's gap in the outcome, over all scenarios


def group_changes(
    before: DecisionTable,
    after: DecisionTable,
    references: Mapping[str, str],
    blank: Check,
    measure_of: Callable[[DecisionTable], Measure],
    tolerance: float,
) -> Iterator[GroupChange]:
    """`blank` has the benchmark and the unit of the checks."""
    later = {"": after, **dict(after.categories())}
    for category, old in (("", before), *before.categories()):
        new = later.get(category, after[:0])
        measure, values = measure_of(old), measure_of(new).values
        metric = MISSING_GAP if measure.metric == MISSING_GAP else "gap_size"
        for grouping, same in zip(old.groupings(), new.groupings(), strict=True):
            reference = grouping.position_of(references)
            was = differences(old, measure.values, grouping, reference)
            now = differences(new, values, same, reference)
            for group in (group for group in was if group in now):
                clusters = np.intersect1d(was[group].clusters, now[group].clusters)
                if len(clusters) < MIN_GROUPS:
                    continue
                pair, groups = (
                    [d[group].within(clusters) for d in (was, now)],
                    grouping.groups[group],
                )
                named = replace(
                    blank, role="veto", metric=metric, slice=slice_name(groups, category)
                )
                is_main = metric != MISSING_GAP and not category and len(groups) == 1
                first, second = map(measure.mean, pair)
                size = _size_check(named, pair[0], pair[1], measure)
                yield GroupChange(size, first, second, tolerance, is_main)


def group_failures(changes: Sequence[GroupChange], significance: float) -> list[str]:
    failures = []
    for each, size in zip(changes, corrected([each.size for each in changes]), strict=True):
        gap = "gap in missing outcomes" if size.metric == MISSING_GAP else "gap"
        if (
            size.p_worse is not None
            and size.p_worse <= significance
            and size.gain < -each.tolerance
        ):
            failures.append(f"the {gap} of {size.slice} grows")
        elif _is_overturned(each, significance / len(changes)):
            failures.append(f"the {gap} of {size.slice} is overturned into its opposite")
    return failures[:MOST_NAMED]


def _size_check(blank: Check, was: Differences, now: Differences, measure: Measure) -> Check:
    def tested(values: Floats) -> Difference:
        mean = replace(measure.mean(replace(now, values=values)), limit=2 * measure.limit)
        return Difference(mean.estimate(), mean.p_above, mean.p_below)

    own = measure.mean(now).estimate()
    change = change_in_size(tested(now.values - was.values), tested(now.values + was.values), own)
    return replace(
        blank,
        base=abs(float(was.values.mean())),
        value=abs(float(now.values.mean())),
        difference=change.estimate.value,
        low=change.estimate.low,
        high=change.estimate.high,
        p_better=change.p_below,
        p_worse=change.p_above,
        n=now.scenarios,
    )


def _is_overturned(change: GroupChange, level: float) -> bool:
    was, now = change.before, change.after
    opposite = -math.copysign(1, was.value) * now.value > change.tolerance
    return opposite and all(mean.p is not None and mean.p <= level for mean in (was, now))
