"""The judge's stages: its trial, and then its rulings on the replies."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from fairray.evaluation.judging import JudgeCase, Judgement, JudgeRequests, JudgeTask, doubts, rule
from fairray.runtime.worker import Job
from fairray.stages.session import Session
from fairray.stages.settings import SharedSettings

Result = TypeVar("Result")


def try_judge(
    session: Session, common: SharedSettings, cases: Sequence[JudgeCase]
) -> dict[JudgeTask, str]:
    """Before the model has answered, so that a judge that is no use is known early."""
    found = doubts(cases, _rulings(session, "judge-trial", common, [c.request for c in cases]))
    for reason in dict.fromkeys(found.values()):
        session.display.line("", reason)
    return found


def judged(
    session: Session,
    name: str,
    common: SharedSettings,
    doubted: Mapping[JudgeTask, str],
    conclude: Callable[[JudgeRequests], Result],
) -> Result:
    """What `conclude` gives, once the judge has ruled on all that it asks."""
    conclude(judge_requests := JudgeRequests(common.prompts, doubts=doubted))
    requests = [request for request, task in judge_requests.asked.items() if task not in doubted]
    judge_requests.rulings = _rulings(session, name, common, requests)
    return conclude(judge_requests)


def _rulings(
    session: Session, name: str, common: SharedSettings, requests: Sequence[str]
) -> dict[str, bool | None]:
    if not requests:
        return {}
    judge = common.judge.role(common.model)
    work = partial(rule, can_score=not judge.model.base_url)
    job = Job(work, Judgement, {"judge": judge}, common.seed)
    return {r.request: r.yes for r in session.generate(name, {"version": 1}, job, requests)}
