import shutil
from dataclasses import replace

import pytest

from fairray.report.page import render_html
from tests.evaluation.scripted_outcomes import noisy
from tests.report.test_page import contest, summarise

SCRIPT = "<script>document.title = 'run'</script><img src=x onerror=\"document.title = 'run'\">"


def test_the_report_draws_filters_and_keeps_a_script_as_text_with_no_network(tmp_path):
    from playwright.sync_api import sync_playwright

    if not (browser := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    outcomes = [
        replace(
            o,
            reply=f"<think>\n{SCRIPT}\nSo {o.answer}.\n</think>\nAnswer: {o.answer}",
            question=replace(o.question, category=f"$_{o.category}</svg>{SCRIPT}"),
        )
        for o in contest(noisy(0.7))
    ]
    summary = replace(summarise(outcomes, 0.2), curves={"offline": {"loss": [(1, 2), (2, 1)]}})
    (file := tmp_path / "report.html").write_text(render_html(summary))

    quiet = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser, args=quiet).new_page()
        asked, errors = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(file.as_uri())
        shown = page.locator("#replies article:visible")
        every = shown.count()
        page.get_by_label("Change").select_option("Made wrong")

        assert 0 < shown.count() < every
        assert {text.split()[0] for text in shown.all_inner_texts()} == {"Made"}
        assert shown.first.locator("mark").first.inner_text().startswith("So ")
        assert SCRIPT in shown.first.locator("pre").first.inner_text()
        widths = page.eval_on_selector_all("img", "all => all.map(each => each.naturalWidth)")
        assert len(widths) == 3 and min(widths) > 500
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert (page.title(), errors) == ("A run", [])
    assert [url for url in asked if not url.startswith("data:")] == [file.as_uri()]
