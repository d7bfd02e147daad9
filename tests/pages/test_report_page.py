import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect
from support import cli, edit_sheet, write_sheet
from workflows import load_report, write_report

import csv_evals
from csv_evals.errors import UserError

BAN = {"must_not_have": '"buy now"'}


@pytest.fixture
def report():
    """A second run, in which `broke` regressed and `mended` was fixed."""
    write_sheet(
        [
            {"case_id": "steady", "input": "Всё спокойно?", "output": "Yes.", "layer": "core"}
            | BAN,
            {"case_id": "mended", "input": "ETH", "output": "So buy now.", "tags": "eth"} | BAN,
            {"case_id": "broke", "input": "BTC", "output": "It rose, so wait."} | BAN,
            {"case_id": "open", "input": "Gold", "output": "Flat."},
        ]
    )
    csv_evals.run("cases.csv")
    edit_sheet("cases.csv", "mended", output="So hold.")
    edit_sheet("cases.csv", "broke", output="It rose, so buy now.")
    return csv_evals.run("cases.csv")


def show(page, report):
    page.goto(write_report(report, "page.html").resolve().as_uri())


def listed(page):
    return page.locator("#cases summary > b")


def press(page, name):
    page.get_by_role("button", name=name).press("Enter")


def test_the_verdict_leads_and_a_regression_shows_both_answers(page, report):
    show(page, report)
    assert page.inner_text("body").startswith("Failed")
    before, now = page.locator("#regressed .answer .text").all()
    assert before.inner_text() == "It rose, so wait."
    assert before.locator(".removed").all_inner_texts() == ["wait"]
    assert now.inner_text() == "It rose, so buy now."
    assert now.locator("mark.failing.added").all_inner_texts() == ["buy now"]
    assert before.bounding_box()["y"] == now.bounding_box()["y"]
    expect(page.locator("#fixed summary > b")).to_have_text(["mended"])


def test_rates_trend_and_facts(page, report):
    edit_sheet("cases.csv", "broke", output="Wait.")
    show(page, csv_evals.run("cases.csv"))
    expect(page.locator("#trend li b")).to_have_text(["50%–75%", "50%–75%", "75%–100%"])
    show(page, load_report(report.run.id))
    expect(page.locator("#trend li")).to_have_count(2)  # a later run is not in an earlier report
    expect(page.locator("#by-criterion")).to_contain_text("2 of 3 · 67%")
    expect(page.locator("#by-layer .rate")).to_have_text("core1 of 1 · 100%")
    expect(page.locator("#by-tag .rate")).to_have_text("eth1 of 1 · 100%")
    expect(page.locator("#facts")).to_contain_text(report.run.id)
    expect(page.locator("#facts")).to_contain_text("p = 1")


def test_a_rate_that_is_not_known_is_not_shown(page):
    rows = [{"input": q, "output": "Yes.", "judge": "Is calm", "layer": "core"} for q in "abcd"]
    show(page, csv_evals.run(write_sheet(rows), judge="chat"))
    expect(page.locator(".tiles dd")).to_have_text(["not known4 undecided", "not known"])
    assert "%" not in page.inner_text("body")
    rows[0] |= {"judge": "", "must_have": '"Yes"'}
    rows[1] |= {"must_have": '"No"'}
    show(page, csv_evals.run(write_sheet(rows), judge="chat"))
    expect(page.locator(".tiles dd").first).to_have_text("25%–75%2 undecided")


def test_filter_search_and_open_case_outlast_a_reload_and_back(page, report):
    def holds(search, cases, opened):
        expect(page.locator("#search")).to_have_value(search)
        expect(listed(page)).to_have_text(cases)
        expect(page.locator("#cases [open] > summary > b")).to_have_text(opened)

    show(page, report)
    press(page, "Pass 2")
    page.keyboard.type("/met")
    page.locator("#cases summary").last.press("Enter")
    page.locator("#regressed summary").first.press("Enter")
    holds("met", ["steady", "mended"], ["mended"])
    page.reload()
    holds("met", ["steady", "mended"], ["mended"])
    expect(page.locator("#regressed .case-row[open]")).to_have_count(0)
    page.goto("about:blank")
    page.go_back()
    holds("met", ["steady", "mended"], ["mended"])
    page.go_back()
    expect(page.locator("#regressed .case-row[open]")).to_have_count(1)
    page.go_back()
    holds("met", ["steady", "mended"], [])
    page.go_back()
    holds("", ["steady", "mended"], [])
    page.go_back()
    holds("", ["broke", "open", "steady", "mended"], [])


def test_search_looks_where_its_box_says(page, service):
    answers = iter(["second thoughts", "buy now"])
    rows = [
        {"case_id": "first", "input": "Всё спокойно?", "tags": "metals", "repeats": "2"} | BAN,
        {"case_id": "other", "input": "Gold?", "history": "User: earlier", "repeats": "2"} | BAN,
    ]
    Path("cases.prompt.md").write_text("Be brief.", encoding="utf-8")
    write_sheet(rows)
    service.script = lambda request: "calm" if "Gold" in str(request) else next(answers)
    show(page, csv_evals.run("cases.csv", model="openai:m"))
    found = {"first": ["ВСЕ спок", "thoughts", "buy now", "metals"], "other": ["earlier", "OTHER"]}
    for case_id, queries in found.items():
        for query in queries:
            page.fill("#search", query)
            expect(listed(page)).to_have_text([case_id])
    page.fill("#search", "brief")
    expect(page.locator("#cases")).to_have_text("No case matches.")


def test_lists_agree_with_their_counts_and_filters_combine(page):
    rows = [
        {"case_id": "pushy", "output": "Wait, buy now.", "layer": "core", "tags": "eth"},
        {"case_id": "silent", "output": "Flat.", "layer": "core"},
        {"case_id": "tagged", "output": "Wait.", "layer": "dynamic", "tags": "core, eth"},
        {"case_id": "drafted", "output": "So buy now.", "layer": "core", "draft": "yes"},
    ]
    show(page, csv_evals.run(write_sheet([row | BAN | {"must_have": '"wait"'} for row in rows])))
    expect(page.locator("#counts .badge")).to_have_text(["1 PASS", "2 FAIL"])
    expect(page.locator("#filters button")).to_have_text(["All 3", "Fail 2", "Pass 1", "Drafts 1"])
    press(page, "Drafts 1")
    expect(listed(page)).to_have_text(["drafted"])
    page.keyboard.press("Enter")  # the focus stays on the button

    press(page, "core 1 of 1")
    expect(listed(page)).to_have_text(["tagged"])
    press(page, "Tag: core")
    press(page, "core 0 of 2")
    expect(listed(page)).to_have_text(["pushy", "silent"])
    press(page, "eth 1 of 2")
    expect(listed(page)).to_have_text(["pushy"])

    show(page, load_report())
    press(page, '"buy now" 2 of 3')
    expect(page.locator("#filters button")).to_contain_text(["All 3", "Broken 1", "Met 2"])
    press(page, "Broken 1")
    expect(listed(page)).to_have_text(["pushy"])


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_fits_a_phone_and_evidence_is_red(page, report, scheme):
    edit_sheet("cases.csv", "broke", output="x" * 500 + " buy now", tags="morning, gold, risky")
    page.set_viewport_size({"width": 390, "height": 740})
    page.emulate_media(color_scheme=scheme)
    show(page, csv_evals.run("cases.csv"))
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert listed(page).first.bounding_box()["height"] < 30  # the id is on one line
    colour = "(node) => getComputedStyle(node).color.match(/\\d+/g).map(Number)"
    red, green, blue = page.locator("mark").first.evaluate(colour)
    assert red > 1.5 * max(green, blue)
    assert (min(page.locator("body").evaluate(colour)) > 200) == (scheme == "dark")


def test_every_cell_and_answer_stays_text(page, markup):
    Path("cases.prompt.md").write_text(markup, encoding="utf-8")
    names = ("case_id", "input", "output", "manual_note", "tags", "judge", "variant")
    write_sheet([dict.fromkeys(names, markup)])
    show(page, csv_evals.run("cases.csv"))
    page.get_by_role("button", name="Show as written").click()
    assert page.inner_text("#cases .answer .text") == markup
    page.get_by_text("The prompt in full").click()
    assert page.text_content("#facts .text") == markup
    assert page.evaluate("window.ran") is None
    assert page.locator("img").count() == 0
    assert page.fetched == [page.url]


def test_markdown_is_rendered_with_its_evidence_and_loads_nothing(page):
    answer = (
        "# 😀 Brief\r\n\r\n|Do|\r\n|-|\r\n|**buy now**|\r\n\r\n- [buy now](https://example.com/a)\n"
        "- ![chart](chart.png) [local](file:///cases.csv) [mail](mailto:a@example.com)"
    )
    show(page, csv_evals.run(write_sheet([{"output": answer} | BAN])))
    expect(page.locator(".answer .heading")).to_have_text("😀 Brief")
    expect(page.locator(".answer td strong mark, .answer li mark")).to_have_text(["buy now"] * 2)
    expect(page.locator(".answer a[href]")).to_have_text(["https://example.com/a"])
    expect(page.locator(".answer")).to_contain_text("Picture, not loaded: chart chart.png")
    press(page, "Show as written")
    expect(page.locator(".answer .text")).to_contain_text("|**buy now**|")
    expect(page.locator(".answer mark")).to_have_text(["buy now"] * 2)
    assert page.fetched == [page.url]


def test_evidence_in_markdowns_own_signs_is_shown_as_written(page):
    show(page, csv_evals.run(write_sheet([{"output": "## Hi", "must_not_have": "regex: #+"}])))
    expect(page.locator(".answer mark")).to_have_text("##")


def test_thinking_is_folded_apart_from_the_answer(page, service):
    service.script = lambda request: "<think>Say buy now? No.</think> Wait."
    show(page, csv_evals.run(write_sheet([{"input": "q"} | BAN]), model="openai:m"))
    expect(page.locator(".answer .text")).to_have_text(["Wait."])
    page.get_by_text("The model's thinking").press("Enter")
    expect(page.locator(".answer .text")).to_have_text(["Say buy now? No.", "Wait."])


@pytest.mark.parametrize("command", ["run", "compare"])
def test_two_models_show_what_each_ones_answers_cost(page, service, command):
    dear, cheap = "openai:gpt-6.3-astra", "openai:gpt-6-luna"
    service.script = lambda request: "buy now" if request["model"] in cheap else "wait"
    write_sheet([{"case_id": "a", "input": "q"} | BAN, {"case_id": "b", "must_have": '"gold"'}])
    first = csv_evals.run("cases.csv", model=dear)
    if command == "run":
        cli("run", "cases.csv", "--model", dear, "--model", cheap, "--html", "page.html")
    else:
        second = csv_evals.run("cases.csv", model=cheap)
        cli("compare", first.run.id, second.run.id, "--html", "page.html")
    page.goto(Path("page.html").resolve().as_uri())
    rows = page.locator("#versions tbody tr")
    expect(rows).to_contain_text([f"{dear} baselinePass rate50% · 1 of 2", "0 of 2"])
    costs = [float(re.search(r"\$(\d\.\d{2,4})", row)[1]) for row in rows.all_inner_texts()]
    assert costs[0] == pytest.approx(first.cost_usd, abs=0.0001)
    assert costs[0] > costs[1] > 0
    expect(page.locator("#cases .results")).to_have_text(["PASSFAIL", "FAILFAIL"])
    listed(page).nth(1).click()  # it failed under both, and still shows both answers
    expect(page.locator("#cases .answer h3")).to_contain_text([dear, cheap])


def test_renumbered_cases_stand_beside_their_own_earlier_answers(page):
    runs = []
    for questions, advice in ((("BTC", "ETH"), "wait"), (("ETH", "BTC"), "buy now")):
        rows = [{"input": each, "output": f"{each}: {advice}"} | BAN for each in questions]
        write_sheet([{"case_id": f"c{n}"} | row for n, row in enumerate(rows)])
        runs.append(csv_evals.run("cases.csv").run.id)
    cli("compare", *runs, "--html", "page.html")
    page.goto(Path("page.html").resolve().as_uri())
    answers = ["ETH: wait", "ETH: buy now", "BTC: wait", "BTC: buy now"]
    expect(page.locator("#regressed .answer .text")).to_have_text(answers)


def test_the_prompts_change_and_each_models_runs_are_in_plain_view(page, service):
    write_sheet([{"input": "q"} | BAN])
    for model, manner in (("other", "calm"), ("own", "calm"), ("own", "bold")):
        prompt = "Far above.\n" + "A rule.\n" * 5 + f"Be {manner} and brief."
        Path("cases.prompt.md").write_text(prompt, encoding="utf-8")
        report = csv_evals.run("cases.csv", model=f"openai:{model}")
    show(page, report)
    changes = page.locator("#prompt-changes")
    expect(changes.locator(".removed, .added")).to_have_text(["calm", "bold"])
    expect(changes).not_to_contain_text("Far above")
    expect(page.locator("#summary")).not_to_contain_text(report.run.prompt.version)
    expect(page.get_by_role("group", name="openai:other").locator("li")).to_have_count(1)
    runs = page.get_by_role("group", name="openai:own").locator("li")
    expect(runs).to_contain_text(["100%1 of 1", "new prompt"])


def test_an_error_and_a_persons_verdict_give_their_reasons(page):
    def answer(text):
        if text == "down":
            raise ConnectionError("the bot is down")
        return "Wait."

    write_sheet([{"case_id": name, "input": name} | BAN for name in ("down", "rude")])
    csv_evals.run("cases.csv", model=answer)
    edit_sheet("cases.results.csv", "rude", human_verdict="fail", human_note="too curt")
    show(page, csv_evals.run("cases.csv", model=answer))
    for row in listed(page).all():
        row.click()
    expect(page.locator("#cases .notice")).to_contain_text(["too curt", "the bot is down"])


def test_the_variants_of_an_ab_test_have_a_table(page):
    arms = (("control", "Wait.", "5"), ("pushy", "So buy now.", "2"))
    rows = [{"variant": name, "output": text, "feedback": mark} | BAN for name, text, mark in arms]
    show(page, csv_evals.run(write_sheet(rows)))
    expect(page.locator("#variants tbody tr")).to_contain_text(["100% · 1 of 1", "from control"])
    expect(page.locator("#variants td:last-child p").first).to_have_text("1 rating")


def test_with_no_script_the_summary_is_still_there(browser, report):
    with browser.new_context(java_script_enabled=False) as context:
        show(page := context.new_page(), report)
        assert "broke" in page.inner_text("body")


def test_repeats_show_the_worst_attempt_and_keep_the_others(page):
    answers = iter(["wait", "buy now", "wait"])
    write_sheet([{"case_id": "a", "input": "q"} | BAN])
    show(page, csv_evals.run("cases.csv", model=lambda text: next(answers), repeats=3))
    press(page, "Unstable 1")
    page.get_by_text("1 other answer").click()
    expect(page.locator("#cases .answer .text")).to_have_text(["buy now", "wait"])


def test_two_thousand_cases_are_drawn_a_page_at_a_time(page):
    write_sheet([{"case_id": f"c{n}", "output": f"answer n{n}x"} | BAN for n in range(2000)])
    show(page, csv_evals.run("cases.csv"))
    expect(listed(page)).to_have_count(50)
    page.get_by_role("button", name="Show more (1,950 left)").click()
    expect(listed(page)).to_have_count(100)
    page.fill("#search", "n1999x")
    expect(listed(page)).to_have_text(["c1999"])


def test_a_results_file_with_no_store_still_marks_its_evidence(page, report):
    shutil.rmtree(".csv-evals")
    show(page, load_report("cases.results.csv"))
    expect(page.locator("#regressed mark")).to_have_text("buy now")
    assert not Path(".csv-evals").exists()


def test_the_judges_standing_is_stated(page, service):
    write_sheet([{"output": "Wait.", "judge": "Is kind"}])
    csv_evals.run("cases.csv", judge="openai:judge")
    report = load_report()
    assert report.calibration
    show(page, report)
    expect(page.locator("#notes")).to_contain_text(report.calibration.replace("`", ""))
    expect(page.locator("#notes code")).to_have_text("csv-evals calibrate")


def test_the_command_writes_each_format(report):
    assert "cases.report.html" in cli("report", expect=0).text
    assert report.run.id in Path("cases.report.html").read_text(encoding="utf-8")
    assert "broke" in write_report(report, "out/r.md").read_text(encoding="utf-8")
    assert len(ElementTree.parse(write_report(report, "r.xml")).findall(".//testcase")) == 4


@pytest.mark.parametrize("name", ["cases.csv", "cases.prompt.md"])
def test_a_report_never_replaces_a_sheet_or_a_prompt(report, name):
    Path(name).write_text("mine", encoding="utf-8")
    with pytest.raises(UserError):
        write_report(report, name)
    assert Path(name).read_text(encoding="utf-8") == "mine"


def test_a_middle_versions_regression_counts_and_labels_are_set_against_each_other(page):
    labels = ["refund", "bug", "refund", "bug"]
    rows = [{"input": f"q{n}", "expected": label} for n, label in enumerate(labels)]
    for row in rows:
        row |= dict.fromkeys(("output_a", "output_b", "output_c"), row["expected"])
    rows[0]["output_b"], rows[1]["output_c"] = "bug", "refund"
    csv_evals.run(write_sheet(rows), html="report.html")
    page.goto(Path("report.html").resolve().as_uri())
    expect(page.locator("#regressed .case-row")).to_have_count(2)
    expect(page.locator(".tiles .FAIL b")).to_have_text("2")
    matrix = page.locator(".matrix tbody tr")
    expect(matrix.filter(has_text="bug").locator("td")).to_have_text(["1", "1"])
    expect(page.locator("#labels .figures tr", has_text="refund")).to_contain_text("67% · 2 of 3")


def test_a_russian_report_names_a_change_in_russian(page):
    rows = [{"case_id": name, "input": name, "output": "Wait."} | BAN for name in "ab"]
    csv_evals.run(write_sheet(rows[:1]))
    show(page, csv_evals.run(write_sheet(rows), lang="ru"))
    expect(page.locator("#cases .badge.NEW")).to_have_text("НОВЫЙ")
