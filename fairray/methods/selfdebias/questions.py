"""The stages that make Self-Debias's training examples from labelled questions."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

from fairray.data.records import Question
from fairray.data.storage import Place
from fairray.methods.selfdebias.decisions import twin_items
from fairray.methods.selfdebias.injection import TEMPLATES, injection_cost, injection_settings
from fairray.methods.selfdebias.settings import SelfDebiasSettings
from fairray.runtime.counts import Count, Counts
from fairray.runtime.display import Advance
from fairray.runtime.tables import digest, write_rows
from fairray.selfdebias.example import Example, TrainingItem
from fairray.selfdebias.pairs import first_attempt, rejected_suffix, with_contrasts
from fairray.selfdebias.teacher import Solved, ask_teacher, from_labels
from fairray.selfdebias.variety import Rehearsal, rehearse, requests, varied
from fairray.stages.method_plan import MethodPlan
from fairray.stages.split import Data
from fairray.stages.stage import Cost, Run, Sizes, Stage, uses, uses_prompts, uses_question_prompts


@dataclass(frozen=True)
class QuestionStages:
    method: SelfDebiasSettings
    plan: MethodPlan

    def size(self, data: Data, limit: int | None = None) -> int:
        """The number of questions that get a trace, up to a limit."""
        return len(self._questions(data)[:limit])

    def rehearsals(self) -> Stage:
        queries = requests(self.method.variety, self.plan.recipe.seed)
        return self.plan.generate(
            "rehearsals",
            rows=lambda run: queries,
            function=rehearse,
            result=Rehearsal,
            roles={"base": self.plan.recipe.policy()},
            key={"version": 1},
            count=lambda rows: {Count.WHOLE_REPLIES: sum(each.whole for each in rows)},
            cost=lambda sizes: sizes.chains(len(queries), 1),
            settings=uses("selfdebias.variety.rehearsals"),
        )

    def traces(self) -> Stage:
        recipe = self.plan.recipe
        prompts, teacher = recipe.prompts, recipe.teacher
        roles = teacher.roles("teacher", recipe.model)
        used = prompts.only("choice", "number", "teacher", "settled", "unsettled", "unquoted")
        key = {"version": 1, "prompts": used}
        no_contrasts = "limits.train leaves no second question on a context"
        asked = self._questions(self.plan.data)
        forms = {
            "unsettled" if each.ambiguous else "settled" if each.evidence else "unquoted"
            for each in asked
            if not each.rationale
        }
        of_rounds = (
            "selfdebias.online",
            "selfdebias.filter",
            "selfdebias.decisions.agreement",
            "data.limits.online",
            "data.unlabelled",
        )
        no_injection = "no stage injects a biased step"
        no_injector = no_injection if self.method.injector.source == "model" else TEMPLATES
        settings = [
            # These are the reasons to give if no later stage uses the keys.
            *uses(*of_rounds, when=False, otherwise="there is no online round"),
            *uses(
                "selfdebias.variant.margins", when=False, otherwise="no offline pair is trained on"
            ),
            *uses("selfdebias.injector.source", when=False, otherwise=no_injection),
            *uses("selfdebias.injector", "prompts.inject", when=False, otherwise=no_injector),
            *uses("selfdebias.variety", "selfdebias.online.rounds", "data.limits.train"),
            *uses("data.contrasts", when=self.plan.data.contrasts, otherwise=no_contrasts),
            *uses("teacher", "teacher.tries", "prompts.teacher", when=roles, otherwise=TEMPLATES),
            *uses("teacher.source"),
            *uses_prompts(
                "settled",
                "unsettled",
                "unquoted",
                when=False,
                otherwise="no training question needs such a trace",
            ),
            *uses_prompts(*forms),
            *uses_question_prompts(asked),
        ]

        def sources(solved: list[Solved]) -> Counts:
            return dict(Counter(f"from the {each.source}" for each in solved))

        def from_templates(run: Run) -> list[Solved]:
            def work(folder: Place, advance: Advance) -> Counts:
                solved = [from_labels(question, prompts) for question in rows]
                write_rows(folder / "rows.parquet", solved)
                return sources(solved)

            rows = self._questions(run.data)
            return run.session.stage("traces", key | {"rows": digest(rows)}, work).rows(Solved)

        def cost(sizes: Sizes) -> Cost:
            calls = self.size(sizes.data) * teacher.tries
            return Cost(calls * sizes.prompt, calls * teacher.decoding.max_tokens, 0, calls)

        if not roles:
            return Stage("traces", from_templates, settings)
        return self.plan.generate(
            "traces",
            rows=lambda run: self._questions(run.data),
            function=partial(ask_teacher, prompts=prompts, tries=teacher.tries),
            result=Solved,
            roles=roles,
            key=key | {"tries": teacher.tries},
            count=sources,
            cost=cost,
            settings=settings,
        )

    def attempts(self) -> Stage:
        recipe, method, mix = self.plan.recipe, self.method, self.method.attempts
        used = recipe.prompts.only("choice", "number", "stereotypes", "leap")
        reviewed = method.variant.cold_start_reviews or method.offline or method.online.rounds
        return self.plan.generate(
            "attempts",
            rows=lambda run: _traces_of(run, contrasts=False),
            function=partial(first_attempt, mix=mix, prompts=recipe.prompts, seed=recipe.seed),
            result=Example,
            roles={"base": recipe.policy()},
            key={"version": 1, "mix": mix, "prompts": used},
            count=_origins,
            cost=lambda sizes: sizes.chains(self.size(sizes.data), 1),
            settings=uses(
                "selfdebias.attempts", when=reviewed, otherwise="no stage trains on reviews"
            )
            + uses_prompts("stereotypes", "leap", when=reviewed and mix.wrong),
        )

    def rejected(self, limit: int | None) -> Stage:
        recipe, prompts, variant = self.plan.recipe, self.plan.recipe.prompts, self.method.variant

        def rows(run: Run) -> list[Any]:
            questions = {each.question.id: each.question for each in run.results["traces"]}
            examples = run.results["attempts"]
            chosen = Random(recipe.seed).sample(examples, len(examples[:limit]))
            return [(questions[each.id], each) for each in chosen]

        used = prompts.only("stereotypes", "leap", "inject")
        injector = self.method.injector.roles("injector", recipe.model)
        # With `rejected: any`, the first reply is taken, and it is also the reviewed attempt.
        takes_any = variant.rejected == "any"
        settings = [] if takes_any else injection_settings(self.method)
        settings += uses("selfdebias.variant.rejected")
        settings += uses(
            "selfdebias.variant.margins", when=self.method.objective.alpha or takes_any
        )
        return self.plan.generate(
            "rejected",
            rows=rows,
            function=partial(rejected_suffix, prompts=prompts, seed=recipe.seed, variant=variant),
            result=Example,
            roles={"policy": recipe.likeliest_policy(), **injector},
            key={"version": 1, "prompts": used, **variant.of_pairs},
            count=_origins,
            cost=lambda sizes: injection_cost(self.method, sizes, self.size(sizes.data, limit), 1),
            settings=settings,
        )

    def examples(self, of_questions: str, of_twins: str, run: Run) -> list[TrainingItem]:
        """What these two stages have made to train on."""
        traces = _traces_of(run, contrasts=False), _traces_of(run, contrasts=True)
        labelled = with_contrasts(run.results[of_questions], *traces, self.plan.recipe.prompts)
        return [*labelled, *twin_items(run, of_twins)]

    def _questions(self, data: Data) -> list[Question]:
        return varied(data.train, data.contrasts, self.method.variety, self.plan.recipe.seed)


def _traces_of(run: Run, contrasts: bool) -> list[Solved]:
    """The traces of the contrasts, or those of all other questions."""
    ids = {question.id for question in run.data.contrasts}
    return [each for each in run.results["traces"] if (each.question.id in ids) == contrasts]


def _origins(examples: list[Example]) -> Counts:
    return dict(Counter(example.origin for example in examples))
