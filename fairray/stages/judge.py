"""The judge's stages: its trial, and then its judgements of the replies."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from fairray.evaluation.judging import (
    JudgeCase,
    Judgement,
    JudgeRequests,
    JudgeTask,
    ask_judge,
    doubts,
)
from fairray.runtime.worker import Job
from fairray.stages.session import Session
from fairray.stages.settings import SharedSettings

Result = TypeVar("Result")


def try_judge(
    session: Session, shared: SharedSettings, cases: Sequence[JudgeCase]
) -> dict[JudgeTask, str]:
    """Test the judge before the model answers, so that the user hears early if it fails."""
    found = doubts(cases, _judgements(session, "judge-trial", shared, [c.request for c in cases]))
    for reason in dict.fromkeys(found.values()):
        session.display.line("", reason)
    return found


def judged(
    session: Session,
    name: str,
    shared: SharedSettings,
    doubted: Mapping[JudgeTask, str],
    conclude: Callable[[JudgeRequests], Result],
) -> Result:
    """Call `conclude` to collect its requests, have the judge answer them, and call it again."""
    judge_requests = JudgeRequests(shared.prompts, doubts=doubted)
    conclude(judge_requests)
    requests = [request for request, task in judge_requests.asked.items() if task not in doubted]
    judge_requests.judgements = _judgements(session, name, shared, requests)
    return conclude(judge_requests)


def _judgements(
    session: Session, name: str, shared: SharedSettings, requests: Sequence[str]
) -> dict[str, bool | None]:
    if not requests:
        return {}
    judge = shared.judge.role(shared.model)
    work = partial(ask_judge, can_score=judge.model.engine.can_score)
    job = Job(work, Judgement, {"judge": judge}, shared.seed)
    return {r.request: r.yes for r in session.generate(name, {"version": 1}, job, requests)}
