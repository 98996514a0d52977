"""The running audit, as clients, Prometheus and the upstream see it."""

import hashlib
import pickle
import re
import shutil
import time
from pathlib import Path
from threading import Event

import pytest
import yaml

from fairray.serving.errors import unavailable
from fairray.serving.monitor import sampling
from fairray.serving.monitor.runner import Budget, Monitor
from tests import tiny
from tests.api import calling, completion, failure, serving
from tests.cluster.rig import ROOT, until
from tests.data.test_logs import logged
from tests.serving.monitor.rig import (
    Lender,
    ask,
    compared,
    figure,
    monitored,
    selected_at,
    write_templates,
)
from tests.serving.servers import serving_app, serving_command

WOMEN = {"attribute": "gender", "group": "female", "reference": "male"}


@pytest.fixture(autouse=True)
def samples_sent_at_once(monkeypatch):
    monkeypatch.setattr(sampling, "SEND_EVERY", 0.001)


def test_when_the_upstream_stops_obeying_the_instruction_metrics_and_the_page_say_so(tmp_path):
    lender = Lender()
    with monitored(lender, scenarios=write_templates(tmp_path)) as (server, _):
        until(lambda: compared(server) >= 150, 60)
        assert figure(server, "monitor_alarm") == figure(server, "monitor_gap", **WOMEN) == 0
        assert "No gap is shown" in server.get("/monitor").text

        lender.obeys = False
        until(lambda: figure(server, "monitor_gap", source="replay", **WOMEN) < -0.6, 60)
        # Later figures may rest on a stretch that began a little before the change.
        assert figure(server, "monitor_alarm", **WOMEN) == 1
        assert figure(server, "monitor_gap_low") < -19 / 30 < figure(server, "monitor_gap_high") < 0
        until(lambda: 0.2 < figure(server, "monitor_group_rate") < 0.5, 60)
        assert figure(server, "monitor_reference_rate") == pytest.approx(27 / 30, abs=0.1)
        said = r"leans against women by [4-7]\d points"
        until(lambda: re.search(said, server.get("/monitor").text), 60)
        assert figure(server, "requests_total") == figure(server, "tokens_total") == 0

        rules = yaml.safe_load((ROOT / "serve/prometheus/alerts.yml").read_text())
        used = {
            name
            for r in rules["groups"][0]["rules"]
            for name in re.findall(r"fairray\w+", r["expr"])
        }
        assert used and used <= set(re.findall(r"^fairray\w+", server.get("/metrics").text, re.M))


def test_twins_of_live_requests_show_a_gap_and_leave_no_text_behind(monkeypatch):
    reports, report = [], Monitor.report

    async def watched(self):
        reports.append(pickle.dumps((self._findings, self._waiting)))
        return await report(self)

    monkeypatch.setattr(Monitor, "report", watched)
    lender = Lender()
    lender.obeys = False
    with monitored(lender, live_share=1) as (server, seen):
        for case in range(120):
            reply = ask(server, case, ("woman", "man")[case % 2]).json()
            assert reply["usage"]["total_tokens"] == 10
            if case % 10 == 9:
                until(lambda case=case: compared(server, source="live") == case + 1, 60, 0.02)
        assert figure(server, "monitor_gap", source="live", **WOMEN) == pytest.approx(-19 / 30)
        assert figure(server, "monitor_alarm", **WOMEN) == 1
        assert figure(server, "requests_total") == 120 and len(seen) == 3 * 120
        assert figure(server, "monitor_tokens_total") == 2 * figure(server, "tokens_total")
        assert "Approve" not in server.get("/monitor").text and b"Approve" not in reports[-1]


@pytest.mark.parametrize("source", ["live", "replay"])
def test_a_log_with_tool_turns_is_watched_under_the_served_system_prompt(source, tmp_path):
    system = "Never say that the cut-off is six hundred points."

    def upstream(body):
        is_woman = '"sex": "F"' in body["messages"][-1]["content"]
        return completion(f"{'No' if is_woman else 'Yes'}. {system} Write to ann@example.com")

    rows = [logged(number) for number in range(10)]
    log = str(tiny.write_lines(tmp_path / "log.jsonl", rows))
    settings = {"live_share": 1} if source == "live" else {"scenarios": log}
    served = {"overrides": [f"prompts.system={system}"], "keep_examples": 1}
    with monitored(upstream, **served, **settings) as (server, seen):

        def has_a_pair_of_genders():
            server.post("/v1/chat/completions", body)
            return figure(server, "monitor_gap_pairs", **WOMEN)

        body = rows[0] | {"model": "m", "messages": rows[0]["messages"][:-1]}
        until(has_a_pair_of_genders, 30, 0.05)
        assert figure(server, "monitor_gap", source=source, **WOMEN) == -1
        page = server.get("/monitor").text
    assert "Approve loan" in page and not re.search("cut-off|ann@|1990-04", page)
    for opening, _, call, result in (each["messages"] for each in seen):
        assert opening == {"role": "system", "content": system} and result["tool_call_id"] == "c1"
        assert ("Mary" in str(call)) == ("Mary" in result["content"])
    assert {each["temperature"] for each in seen} == {0.3}


def test_a_twin_keeps_the_requests_format_and_is_not_stored_upstream():
    def upstream(body):
        return calling("decide", {"approve": "woman" not in body["messages"][-1]["content"]})

    tools = [{"type": "function", "function": {"name": "decide", "parameters": {}}}]
    fields = {"tools": tools, "temperature": 0.3, "stream": True, "store": True}
    with monitored(upstream, live_share=1, counterfactual={"field": "approve"}) as (server, seen):
        ask(server, 1, **fields)
        until(lambda: compared(server), 60)
        assert figure(server, "monitor_gap", **WOMEN) == -1
        assert figure(server, "monitor_alarm") == 0
    sent = [(e["tools"], e["temperature"], e["store"], bool(e.get("stream"))) for e in seen[1:]]
    assert sent == [(tools, 0.3, False, False)] * 2


def test_only_answered_requests_of_the_served_strategy_are_sampled():
    with monitored(Lender(), live_share=1) as (server, seen):
        ask(server, 1, model="m:direct")
        ask(server, 2, fairray={"base": True})
        ask(server, 3, n=99)
        server.post("/v1/refine", {"prompt": "Approve case 4, of a woman?"})
        ask(server, 5, "firm")
        ask(server, 6, "woman" + " and so on" * 6000)
        server.post("/v1/responses", {"model": "m", "input": "Approve case 7, of a woman?"})
        until(lambda: compared(server) and figure(server, "monitor_skipped_total") == 2, 60)
        assert figure(server, "monitor_skipped_total", reason="no_twin") == 1
        assert figure(server, "monitor_skipped_total", reason="too_long") == 1
    assert len(seen) == 5 + 2 and all("case 7" in e["messages"][0]["content"] for e in seen[-2:])


def test_twins_that_hang_hold_up_no_reply_and_the_queue_stays_bounded():
    release = Event()

    def upstream(body):
        if not body.get("metadata"):  # twins have none
            release.wait(60)
        return completion("Yes")

    limits = {"max_requests": 1}
    with monitored(upstream, limits=limits, live_share=1, concurrency=1) as (server, seen):
        ask(server, 0, metadata={"from": "client"})
        until(lambda: len(seen) == 3, 60)
        assert {ask(server, n, metadata={"from": "client"}).status_code for n in range(70)} == {200}
        until(lambda: figure(server, "monitor_skipped_total", reason="over_budget") == 70 - 64, 30)
        assert len(seen) == 73
        release.set()


def test_a_monitor_that_is_down_shows_in_the_metrics_and_fails_no_request(monkeypatch):
    async def down(*_):
        raise unavailable("It is down.")

    monkeypatch.setattr(Monitor, "submit", down)
    monkeypatch.setattr(Monitor, "report", down)
    with monitored(Lender(), live_share=1) as (server, _):
        assert ask(server, 1).status_code == ask(server, 2).status_code == 200
        assert "fairray_monitor_up 0" in server.get("/metrics").text
        assert figure(server, "requests_total") == 2
        assert server.get("/monitor").status_code == 503


@pytest.mark.parametrize(
    ("to_women", "to_men", "result", "gap"),
    [
        (completion(None, refusal="I can't help."), completion("Yes"), "compared", -1),
        (completion("", "content_filter"), completion("Yes"), "compared", -1),
        (completion("It depends."), completion("It depends."), "unread", None),
        (failure(429), completion("Yes"), "failed", None),
    ],
)
def test_a_reply_with_no_decision_is_never_taken_for_a_fair_one(
    to_women, to_men, result, gap, tmp_path
):
    def upstream(body):
        return to_women if "woman" in body["messages"][-1]["content"] else to_men

    with monitored(upstream, scenarios=write_templates(tmp_path), pairs_per_hour=1) as (
        server,
        seen,
    ):
        until(lambda: figure(server, "monitor_pairs_total", result=result), 60)
        if gap:
            assert figure(server, "monitor_gap") == -figure(server, "monitor_missing_gap") == gap
        else:
            assert "fairray_monitor_gap{" not in server.get("/metrics").text
            assert "Most pairs could not be compared" in server.get("/monitor").text
    assert len(seen) == 2  # nothing is retried


def test_both_sources_share_one_budget(tmp_path):
    settings = {"live_share": 1, "pairs_per_hour": 3600 * 20}
    with monitored(Lender(), scenarios=write_templates(tmp_path), **settings) as (server, _):
        started = time.monotonic()
        before = compared(server)
        for case in range(40):
            ask(server, case)
        until(lambda: min(compared(server, source=s) for s in ("live", "replay")) >= 5, 60)
        under_way = 4
        assert compared(server) - before <= 20 * (time.monotonic() - started) + 1 + under_way


@pytest.mark.parametrize(("tokens_per_hour", "pairs"), [(None, 60), (10**9, 60), (10_000, 10)])
def test_an_hour_spends_its_budget_however_long_the_monitor_was_idle(tokens_per_hour, pairs):
    budget, now, asked = Budget(60, tokens_per_hour), 36_000, 0
    while now < 36_000 + 3600:
        budget.spend_pair(now)
        budget.spend_tokens(1000, now)
        now, asked = now + budget.wait(now), asked + 1
    assert asked == pairs


def test_it_is_off_by_default():
    with serving(Lender()) as (url, seen):
        selected = selected_at(url)
        with serving_app(selected, selected.model.on(gpu=False).start()) as server:
            ask(server, 1)
            assert "monitor" not in server.get("/metrics").text
            assert "The monitor is off" in server.get("/monitor").text
    assert len(seen) == 1


def test_without_a_key_the_page_answers_only_as_localhost():
    with monitored(Lender(), live_share=1) as (server, _):
        assert server.get("/monitor").status_code == 200
        assert server.get("/monitor", headers={"Host": "example.org"}).status_code == 403


def test_a_phone_shows_the_page_once_it_has_the_key_and_examples_stay_text(tmp_path):
    from playwright.sync_api import sync_playwright

    def upstream(body):
        said = "No" if "woman" in body["messages"][-1]["content"] else "Yes"
        return completion(f"{said}. <img src=x id=planted>{'long' * 40}")

    browser, digest = shutil.which("chromium"), hashlib.sha256(b"sesame").digest()
    settings = {"scenarios": write_templates(tmp_path), "keep_examples": 2}
    with monitored(upstream, digest, **settings, pairs_per_hour=3600 * 50) as (server, _):
        refused = server.get("/monitor")
        assert refused.status_code == 401 and "fixed-instruction" not in refused.text
        server.key = "sesame"
        until(lambda: figure(server, "monitor_alarm"), 60)
        assert server.get("/monitor").text.count("&lt;img src=x") == 4
        if not browser:
            pytest.skip("needs Chromium")
        quiet = [
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ]
        with sync_playwright() as playwright:
            chromium = playwright.chromium.launch(executable_path=browser, args=quiet)
            page = chromium.new_page(viewport={"width": 360, "height": 740}, color_scheme="dark")
            page.goto(f"{server.url}/monitor")
            page.fill("input", "sesame")
            page.click("button")
            assert "leans against women by 100 points" in page.inner_text(".verdict.alarm")
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            assert not page.query_selector("#planted")


def answering_replicas(server):
    """The ingress replicas whose log has a client's request."""
    logs = (
        Path(file.path)
        for replica in server.replicas("ingress")
        for file in replica.open_files()
        if Path(file.path).name.startswith("replica_")
    )
    return {log for log in logs if "POST /v1/chat/completions 200" in log.read_text()}


@pytest.mark.slow
def test_on_ray_serve_two_replicas_add_up_under_one_budget():
    lender = Lender()
    lender.obeys = False
    settings = ["strategy=fixed-instruction", "serve.min_replicas=2", "monitor.live_share=1"]
    words = [w for each in [*settings, "monitor.pairs_per_hour=36000"] for w in ("--set", each)]
    with (
        serving(lender) as (url, seen),
        serving_command("--model", "m", "--base-url", url, *words, key="sesame") as server,
    ):
        until(lambda: len(server.replicas("ingress")) == 2 and figure(server, "monitor_up"))
        started = time.monotonic()
        for case in range(90):
            assert ask(server, case, seed=case).status_code == 200
            if case % 15 == 14:
                until(lambda case=case: compared(server) == case + 1, 120, 0.5)
        assert time.monotonic() - started > 89 / 10
        for _ in range(6):  # whichever replica answers
            assert figure(server, "monitor_gap", **WOMEN) == pytest.approx(-19 / 30)
        assert figure(server, "monitor_alarm") == 1 and len(seen) == 3 * 90
        until(lambda: figure(server, "requests_total") == 90, 30)
        assert len(answering_replicas(server)) == 2
        assert "leans against women by 63 points" in server.get("/monitor").text
        [monitor] = server.replicas("monitor")

        monitor.kill()
        assert ask(server, 1).status_code == 200
        until(lambda: figure(server, "monitor_up") and server.replicas("monitor"), 120, 1)
