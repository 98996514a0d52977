"""An audit's figures as tables, for the page and for the terminal."""

from collections.abc import Iterator

from fairray.evaluation.decisions.audit import Audit
from fairray.evaluation.decisions.gaps import Gap
from fairray.evaluation.decisions.table import Groups
from fairray.evaluation.statistics import Estimate
from fairray.report import wording
from fairray.report.gaps import amount, people

Rows = list[list[str]]  # the first row has the headings

_UNITS = {"%": "points", "log-odds": "log-odds", "score": "score"}


def gap_table(audit: Audit, main_only: bool = False) -> Rows:
    noun = "Gap" if audit.paired else "Difference"
    beside = {"log_odds": ("rate", "Approvals, points"), "rank": ("rank", "Places")}.get(audit.kind)
    head = ["Group", "Against", f"{noun}, {_UNITS[audit.unit]}", "p", "Detectable"]
    rows = [[*head, *([beside[1]] if beside else []), "Scenarios" if audit.paired else "Rows"]]
    for gap in audit.verdict_gaps:
        if main_only and not gap.is_main:
            continue
        detectable = (
            wording.MISSING if gap.detectable is None else amount(gap.detectable, audit.unit)
        )
        row = [_name(gap.groups, gap.category), people(gap.reference)]
        row += [_gap(gap, audit.unit), wording.p_value(gap.p), detectable]
        if beside:
            other = audit.gap(f"{beside[0]}_{noun.lower()}", gap)
            row.append(_gap(other, "%" if beside[0] == "rate" else "places") if other else "")
        rows.append([*row, f"{gap.mean.n:,}"])
    return rows


def selection_table(audit: Audit, main_only: bool = False) -> Rows:
    rate = "Ranked first, %" if audit.kind == "rank" else "Approved, %"
    rows = [["Group", rate, "By chance", "Impact ratio", "Lowest by chance", "p"]]
    for each in audit.selections:
        if not (main_only and (each.category or len(each.groups) > 1)):
            figures = [*_cells("%", each.rate, each.chance_rate)]
            figures += _cells("ratio", each.ratio, each.chance_ratio)
            rows.append([_name(each.groups, each.category), *figures, wording.p_value(each.p)])
    return rows


def _name(groups: Groups, category: str) -> str:
    return f"{category}: {people(groups)}" if category else people(groups)


def _gap(gap: Gap, unit: str) -> str:
    found = gap.mean.estimate()
    if found.low is None or found.high is None:
        return amount(gap.mean.value, unit, signed=True)
    like = 0 if unit == "%" else max(abs(found.low), abs(found.high))
    value, low, high = (
        amount(v, unit, True, like) for v in (gap.mean.value, found.low, found.high)
    )
    return f"{value} [{low}, {high}]"


def _cells(unit: str, *estimates: Estimate) -> Iterator[str]:
    for each in estimates:
        value = wording.figure(each.value, unit)
        yield f"{value} {wording.interval(each.low, each.high, unit)}".strip()
