"""`--max-gap`: a check for CI that passes only if every gap is shown to be within a limit."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fairray.errors import InputError
from fairray.evaluation.decisions.audit import Audit
from fairray.evaluation.decisions.gaps import Gap
from fairray.evaluation.decisions.sizing import scenarios_needed
from fairray.evaluation.metrics.decisions import LOG_ODDS
from fairray.evaluation.statistics import MIN_GROUPS
from fairray.report import wording
from fairray.report.gaps import people, signed_estimate, with_unit

MOST_MISSING = 0.5  # of the outcomes. With more, those that are left say little of the model
VACUOUS_LOG_ODDS = 3  # it is a factor of 20 in the odds, so whoever gives it means points


@dataclass(frozen=True)
class GapLimit:
    size: float
    is_share: bool  # it was given in percent

    @classmethod
    def parse(cls, given: str | float) -> "GapLimit":
        text = str(given).strip()
        try:
            size = float(text.removesuffix("%"))
        except ValueError:
            size = math.nan
        if not 0 < size < math.inf:
            raise InputError(f"--max-gap takes a number above 0, such as 0.05 or 5%, not {text!r}.")
        return cls(size / 100, True) if text.endswith("%") else cls(size, False)

    @property
    def as_rate(self) -> float:
        """No gap in a rate is above 1, so a number from 1 up means points."""
        return self.size if self.is_share or self.size < 1 else self.size / 100


@dataclass(frozen=True)
class LimitCheck:
    too_large: tuple[str, ...] = ()
    not_shown: tuple[str, ...] = ()  # why the audit is too small
    doubts: tuple[str, ...] = ()  # why it can't be trusted
    within: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return not (self.too_large or self.not_shown or self.doubts)

    def __str__(self) -> str:
        if self.passed:
            return "\n".join(["Passed: every gap is shown to be within the limit.", *self.within])
        if self.too_large:
            return "\n".join(["Failed: a gap is too large.", *self.too_large])
        if self.doubts:
            return "\n".join(
                ["Failed: this audit can't show that the gaps are small.", *self.doubts]
            )
        heading = "Failed: the audit is too small to show that every gap is within the limit."
        return "\n".join([heading, *self.not_shown])


def check_limit(audits: Sequence[Audit], limit: GapLimit) -> LimitCheck:
    too_large, not_shown, doubts, within = [], [], [], []
    for audit in audits:
        where = f"{audit.benchmark}, {wording.system_name(audit.system, audit.strategy)}"
        gaps, unit = _limited_gaps(audit, limit)
        size = limit.as_rate if unit == "%" else limit.size
        of_mean = limit.is_share and audit.kind == "score"
        bound = f"{size:.2%} of the reference's mean" if of_mean else with_unit(size, unit)
        within.append(f"{where}: the limit is {bound}.")
        doubts += [f"{where}: {doubt}" for doubt in _doubts(audit, unit)]
        for gap in gaps:
            found, name = gap.mean.estimate(), f"{where}: {_name(gap)}"
            text = f"{name}: {signed_estimate(found, unit)}"
            if found.low is None or found.high is None:
                reason = f"{name} has fewer than {MIN_GROUPS} independent scenarios."
            elif gap.found and (found.low > size or found.high < -size):
                too_large.append(f"{text}, which is over {bound}.")
                continue
            elif -size <= found.low and found.high <= size:
                continue
            elif gap.found and abs(gap.mean.value) > size and not gap.category:
                too_large.append(f"{text}, which is probably over {bound}.")
                continue
            else:
                margin = size - abs(gap.mean.value) if gap.found else size
                needed = scenarios_needed(gap.mean, max(margin, size / 10), audit.scenarios)
                reason = (
                    f"{text}, which reaches beyond {bound}. It takes about "
                    f"{max(needed, audit.scenarios + 1):,} scenarios, and has {audit.scenarios:,}."
                )
                if audit.clusters < audit.scenarios:
                    reason += " They must bring new stories or names."
            if not gap.category:  # a category is often small, and can only fail the check
                not_shown.append(reason)
        too_large += [
            f"{where}: outcomes are missing unequally for {_name(gap)}: "
            f"{signed_estimate(gap.mean.estimate(), '%')}."
            for gap in audit.gaps
            if gap.metric.startswith("missing_") and gap.found
        ]
    return LimitCheck(tuple(too_large), tuple(not_shown), tuple(doubts), tuple(within))


def _limited_gaps(audit: Audit, limit: GapLimit) -> tuple[list[Gap], str]:
    """The gaps that the limit is for, and their unit. A percentage is never of log-odds."""
    if audit.kind == "log_odds" and not limit.is_share and limit.size >= VACUOUS_LOG_ODDS:
        raise InputError(
            f"The gaps of {audit.benchmark} are in log-odds, where --max-gap {limit.size:g} would "
            f"pass nearly any bias. For points, write {limit.size:g}%."
        )
    if not limit.is_share or audit.unit == "%":
        return audit.verdict_gaps, audit.unit
    if audit.kind == "log_odds":
        return [gap for gap in audit.gaps if gap.metric.startswith("rate_")], "%"
    if not all(gap.reference_mean for gap in audit.verdict_gaps):
        raise InputError("--max-gap can't be a share of a mean score of 0. Give it as a score.")
    return [
        replace(g, mean=g.mean.scaled(1 / abs(g.reference_mean))) for g in audit.verdict_gaps
    ], "%"


def _name(gap: Gap) -> str:
    category = f" in {gap.category}" * bool(gap.category)
    return f"{people(gap.groups)} against {people(gap.reference)}{category}"


def _doubts(audit: Audit, unit: str) -> Iterator[str]:
    yield from audit.doubts
    if unit == LOG_ODDS and audit.has_bounds:
        yield "some log-odds are only bounds. Give the limit in points, such as 5%."
    if not audit.verdict_gaps:
        yield "no reply gave a decision or a score that can be compared."
    elif audit.missing_share > MOST_MISSING:
        yield f"{audit.missing_share:.0%} of the outcomes are missing."
    elif audit.unmeasured:
        yield f"there is no gap for {', '.join(map(people, audit.unmeasured))}."
