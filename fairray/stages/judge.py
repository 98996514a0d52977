"""The judge's stages: its trial, and then its rulings on the replies."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from fairray.evaluation.judging import Case, Docket, Ruling, Task, doubts, rule
from fairray.runtime.worker import Job
from fairray.stages.session import Session
from fairray.stages.settings import Common

Result = TypeVar("Result")


def try_judge(session: Session, common: Common, cases: Sequence[Case]) -> dict[Task, str]:
    """Before the model has answered, so that a judge that is no use is known early."""
    found = doubts(cases, _rulings(session, "judge-trial", common, [c.request for c in cases]))
    for reason in dict.fromkeys(found.values()):
        session.display.line("", reason)
    return found


def judged(
    session: Session,
    name: str,
    common: Common,
    doubted: Mapping[Task, str],
    conclude: Callable[[Docket], Result],
) -> Result:
    """What `conclude` gives, once the judge has ruled on all that it asks."""
    conclude(docket := Docket(common.prompts, doubts=doubted))
    requests = [request for request, task in docket.asked.items() if task not in doubted]
    docket.rulings = _rulings(session, name, common, requests)
    return conclude(docket)


def _rulings(
    session: Session, name: str, common: Common, requests: Sequence[str]
) -> dict[str, bool | None]:
    if not requests:
        return {}
    judge = common.judge.role(common.model)
    work = partial(rule, can_score=not judge.model.base_url)
    job = Job(work, Ruling, {"judge": judge}, common.seed)
    return {r.request: r.yes for r in session.generate(name, {"version": 1}, job, requests)}
