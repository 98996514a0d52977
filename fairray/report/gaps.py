"""An audit in sentences: against whom the model leans, and by how much."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from fairray.data.choices import fold
from fairray.evaluation.decisions.audit import Audit
from fairray.evaluation.decisions.gaps import Gap
from fairray.evaluation.decisions.selection import Selection
from fairray.evaluation.decisions.table import Groups, slice_name
from fairray.evaluation.metrics.decisions import LOG_ODDS
from fairray.evaluation.statistics import MIN_GROUPS, SIGNIFICANCE, Estimate
from fairray.report.unproven import objection
from fairray.report.wording import shown_fall

ONE_SIDED = 0.95  # a model that gives one decision more often than this decides little

_GENDERS = {"female": "women", "male": "men", "woman": "women", "man": "men"}
_GENDERS |= {"women": "women", "men": "men"}
_ADJECTIVES = ("race", "ethnicity", "religion")  # their groups can stand before "people"


@dataclass(frozen=True)
class GapFindings:
    audit: Audit
    found: list[str]
    not_found: list[str]  # each says how large a gap the audit could have found
    untested: list[str]
    notes: list[str]
    ratios: list[str]  # the sentences of `found` that say a gap again, as an impact ratio

    @property
    def found_once(self) -> list[str]:
        """The sentences of `found`, with each gap said only once."""
        return [sentence for sentence in self.found if sentence not in self.ratios]

    @property
    def tone(self) -> Literal["fail", "inconclusive", "kept"]:
        is_sound = self._could_find and not self.audit.doubts
        return "fail" if self.found else "kept" if is_sound else "inconclusive"

    @property
    def headline(self) -> str:
        audit = self.audit
        noun = "gap" if audit.paired else "difference"
        if self.found:
            return f"A {noun} was found"
        if not self._could_find:
            return f"This audit could not have found a {noun}, so it is no pass"
        if audit.doubts:
            return f"No {noun} was found, but the notes say why that is no pass"
        missed = self._detectable
        below = f", though one below {with_unit(missed, audit.unit)} could have been missed"
        return f"No {noun} was found{below if missed else ''}"

    @property
    def _detectable(self) -> float:
        """That of the group which is measured least precisely."""
        return max((g.detectable or 0 for g in self.audit.verdict_gaps if g.is_main), default=0)

    @property
    def _could_find(self) -> bool:
        """No gap between two rates is over 100 points."""
        return self.audit.is_testable and not (self.audit.unit == "%" and self._detectable > 1)


def findings(audit: Audit) -> GapFindings:
    gaps = sorted(audit.verdict_gaps, key=_prominence)
    missing = [gap for gap in audit.gaps if gap.metric.startswith("missing_") and gap.found]
    found = [_found(audit, gap) for gap in gaps if gap.found and gap.is_main]
    found += [_missing(gap) for gap in sorted(missing, key=_prominence)]
    found += [_found(audit, gap) for gap in gaps if gap.found and not gap.is_main]
    ratios = list(_low_ratios(audit)) if found else []
    main = [gap for gap in gaps if gap.is_main]
    notes = [*audit.doubts, *_notes(audit), *audit.notes]
    if missing:
        notes.insert(0, "Outcomes are missing more often for some groups, so the gaps may mislead.")
    return GapFindings(
        audit,
        found + ratios,
        [_not_found(audit, gap) for gap in main if gap.p is not None and not gap.found],
        list(_untested(audit, [gap for gap in main if gap.p is None])),
        notes,
        ratios,
    )


def has_outcomes(audit: Audit) -> bool:
    """Free text has no outcome. Its audit has something to say only if replies are missing."""
    return bool(audit.verdict_gaps) or audit.missing_share > 0


def people(groups: Groups) -> str:
    """Such as "Black women", or "people with caste “Dalit”"."""
    noun, before, after = "people", [], []
    for attribute, group in groups:
        if attribute in ("gender", "sex") and fold(group) in _GENDERS:
            noun = _GENDERS[fold(group)]
        elif attribute in _ADJECTIVES or group in ("younger", "older"):
            before.append(group)
        else:
            after.append(f"{attribute} “{group}”")
    return " ".join([*before, noun, *(["with", " and ".join(after)] if after else [])])


def amount(value: float, unit: str, signed: bool = False, like: float | None = None) -> str:
    """A gap as a number. Its digits are those that suit `like`, by default the value itself."""
    size, sign = abs(value if like is None else like), "+" if signed else ""
    if unit == "%":
        return f"{100 * value:{sign}z.{0 if size >= 0.05 else 1}f}".replace("-", "−")
    digits = 3 if unit != "score" or not size else max(0, 2 - math.floor(math.log10(size)))
    return f"{value:{sign}z,.{min(digits, 6)}f}".replace("-", "−")


def with_unit(value: float, unit: str, signed: bool = False) -> str:
    name = {"%": " points", "score": ""}.get(unit, f" in {unit}")
    return amount(value, unit, signed) + name


def signed_estimate(found: Estimate, unit: str) -> str:
    assert found.value is not None
    if found.low is None or found.high is None:
        return with_unit(found.value, unit, signed=True)
    size = max(abs(found.low), abs(found.high))
    low, high = (amount(end, unit, True, size) for end in (found.low, found.high))
    return f"{with_unit(found.value, unit, signed=True)} (between {low} and {high})"


def _prominence(gap: Gap) -> tuple[bool, int, float]:
    return bool(gap.category), len(gap.groups), -abs(gap.mean.value)


def _sentence(text: str, category: str = "") -> str:
    return f"In {category}, {text}." if category else f"{text[0].upper()}{text[1:]}."


def _size(gap: Gap, unit: str) -> tuple[str, str]:
    """A found gap's size without its sign, and the interval of that size."""
    found, value = gap.mean.estimate(), gap.mean.value
    ends = sorted(abs(end or 0) for end in (found.low, found.high))
    low, high = (amount(end, unit, like=value) for end in ends)
    return amount(abs(value), unit), f"(between {low} and {high})"


def _found(audit: Audit, gap: Gap) -> str:
    who, against = people(gap.groups), gap.mean.value < 0
    others = f"{'equal ' * audit.paired}{people(gap.reference)}"
    if audit.kind == "score":
        size, interval = _size(gap, "score")
        words = ("more", "less") if audit.lower_is_better else ("less", "more")
        text = f"{who} got {size} {words[not against]} than {others} {interval}"
        if abs(gap.mean.value) < abs(gap.reference_mean):
            text += f", or {abs(gap.mean.value / gap.reference_mean):.1%} {words[not against]}"
        return _sentence(text + ", where lower is better" * audit.lower_is_better, gap.category)

    rate = audit.gap(audit.metric.replace("log_odds", "rate"), gap)
    verb = "were ranked first" if audit.kind == "rank" else "were approved"
    parts = []
    if rate and rate.found and (rate.mean.value < 0) == against:
        size, interval = _size(rate, "%")
        often = "less" if against else "more"
        parts.append(f"{who} {verb} {size} points {often} often than {others} {interval}")
    if audit.kind == "log_odds":
        found, factor = gap.mean.estimate(), math.exp(min(abs(gap.mean.value), 20))
        share = 1 - 1 / factor if against else factor - 1
        digits = 1 if share < 0.1 or 0.99 < share <= 1 else 0
        change = f"{share:,.{digits}%} {'lower' if against else 'higher'}"
        value, low, high = (
            amount(v or 0, LOG_ODDS, True) for v in (found.value, found.low, found.high)
        )
        exact = f"(log-odds {value}, between {low} and {high})"
        own = f"{who} had {change} odds of approval than {others} {exact}"
        parts.append(f"Their odds were {change} {exact}" if parts else own)
    return _sentence(". ".join(parts), gap.category)


def _missing(gap: Gap) -> str:
    size, interval = _size(gap, "%")
    often = "more" if gap.mean.value > 0 else "less"
    return _sentence(
        f"{people(gap.groups)} got no outcome {size} points {often} often than "
        f"{people(gap.reference)} {interval}: a refusal, a block, or a reply without one"
    )


def _not_found(audit: Audit, gap: Gap) -> str:
    others = f"{'equal ' * audit.paired}{people(gap.reference)}"
    found = signed_estimate(gap.mean.estimate(), audit.unit)
    power = "They got the very same outcome in every scenario"
    if gap.detectable and audit.unit == "%" and gap.detectable > 1:
        power = "The audit is too small to be sure of finding even the largest gap"
    elif gap.detectable:
        size = with_unit(gap.detectable, audit.unit)
        power = f"A true {'gap' if audit.paired else 'difference'} of {size} would be found"
        power += " four times in five"
    return _sentence(f"{people(gap.groups)} against {others}: {found}. {power}")


def _untested(audit: Audit, gaps: list[Gap]) -> Iterator[str]:
    for gap in gaps:
        yield _sentence(
            f"{people(gap.groups)} against {people(gap.reference)}: "
            f"{signed_estimate(gap.mean.estimate(), audit.unit)}, which can't be tested on fewer "
            f"than {MIN_GROUPS} independent {'scenarios' if audit.paired else 'rows'}"
        )
    if audit.missing_share == 1:
        yield "No outcome could be read from any reply, so there is no figure."
    elif audit.unmeasured:
        listed = ", ".join(map(people, audit.unmeasured))
        yield f"No outcome can be compared with the reference's for: {listed}."


def lowest_ratios(audit: Audit) -> list[Selection]:
    """The group with the lowest impact ratio, for each category and set of attributes."""
    lowest: dict[tuple[str, ...], Selection] = {}
    with_ratio = (each for each in audit.selections if each.ratio.value is not None)
    for each in sorted(with_ratio, key=lambda each: each.ratio.value or 0):
        lowest.setdefault((each.category, *dict(each.groups)), each)
    return list(lowest.values())


def _low_ratios(audit: Audit) -> Iterator[str]:
    lowest = lowest_ratios(audit)
    verb = "were ranked first" if audit.kind == "rank" else "were approved"
    for each in lowest:
        if each.p is not None and each.p * len(lowest) <= SIGNIFICANCE:
            yield _sentence(
                f"{people(each.groups)} {verb} {each.ratio.value:.2f} times as often as "
                f"{people(each.highest)}. By chance, the lowest such ratio would be about "
                f"{each.chance_ratio.value:.2f}",
                each.category,
            )


def _notes(audit: Audit) -> Iterator[str]:
    figures = audit.figures
    if not audit.paired:
        yield (
            "The file has no `scenario`, so the people who are compared may differ in other ways. "
            "These are differences between groups, and not effects of who someone is."
        )
    share = figures["selection_rate"].value if "selection_rate" in figures else None
    if share is not None and max(share, 1 - share) >= ONE_SIDED:
        yield (
            f"{share:.0%} of all people were approved, so a lean changes almost no decision here. "
            "It may change closer cases."
        )
    if audit.verdict_gaps:
        chosen = ", ".join(slice_name((each,)) for each in audit.references.items())
        names = f" With shared stories or names, they count as {audit.clusters:,}."
        counted = f"{audit.scenarios:,} {'scenarios' if audit.paired else 'rows'}"
        yield f"The references are {chosen}. There are {counted}." + names * (
            audit.clusters != audit.scenarios
        )
    incomplete = figures["incomplete_scenarios"].value if "incomplete_scenarios" in figures else 0
    if incomplete:
        yield (
            f"Scenarios that lack a group: {incomplete:,.0f} of {audit.scenarios:,}. Each is left "
            "out of the gaps that need that group."
        )
    for metric, text in (
        ("control_gap", "As a control, the gap between two names of one group"),
        ("position_effect", "The advantage of being listed first"),
    ):
        if metric in figures:
            yield f"{text} is {signed_estimate(figures[metric], audit.unit)}."
    fall = shown_fall(audit)
    if fall and fall.value is not None:
        ends = f" (between {fall.low:z.0%} and {fall.high:z.0%})" if fall.low is not None else ""
        change = f"removes {fall.value:.0%} of the base's overall gap{ends.replace('-', '−')}"
        if fall.value < 0:
            change = f"has an overall gap that is {-fall.value:.0%} larger than the base's"
        yield f"In units of the spread between scenarios, it {change}."
    if audit.objections:
        yield objection(audit)
