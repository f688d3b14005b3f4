import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

from hflz.bench import standings

NAME = "=1+1 <script>alert(1)</script> 'a' \"b\" | \\input{x} $y_1$ 5% é μ.smt2"
RIVAL = "_<img src=x onerror=alert(2)> $\\oops$ --"


@pytest.fixture
def odd_names(results):
    odd = {"suite": "[@s]", "name": NAME}
    crash = {"verdict": None, "ending": "crashed", "message": '-"><script>alert(3)</script>\x1b[2J'}
    results(odd, {**odd, **crash, "contestant": RIVAL}, {"name": os.fsdecode(b"caf\xe9\n.smt2"), "contestant": RIVAL})


def test_the_figures_of_version_1(bench, golden):
    done = bench("report", golden)
    assert done.status == 0
    assert done.row("Contestant")[7:] == ["Unknown", "Timeout", "Memory", "Refused", "Crashed", "Overran", "Wrong"]
    assert done.row("race") == ["8", "4", "3", "1", "2", f"{(1 + 3 + 2 + 2 + 4 * 20) / 8:.2f}", "2.00", *"1011010"]
    assert done.row("z3") == ["6", "3", "2", "1", "1", f"{(0.5 + 4 + 6 + 3 * 20) / 6:.2f}", "4.00", *"0100101"]
    best = f"{(0.5 + 3 + 4 + 2 + 2 + 3 * 20) / 8:.2f}"
    assert done.row("virtual best")[:7] == ["8", "5", "4", "1", "-", best, "2.00"]
    assert done.row("ml") == ["2", "1", "(11.00)", "-", "1", "(11.00)"]
    faults = [done.row(kind)[0] for kind in ("wrong", "overran", "disagreement", "crashed")]
    assert faults == ["lia/d.smt2", "lia/d.smt2", "lia/e.smt2", "lia/f.smt2"]


def test_a_report_on_some_contestants_and_problems(bench, golden):
    done = bench("report", golden, "-c", "z3", "--suite", "lia", "--every", 2, "--problems")
    assert done.row("z3")[:5] == ["3", "3", "2", "1", "3"]
    assert done.row("lia") == ["a.smt2", "sat", "sat", "0.50"]
    assert "race" not in done.out


def test_files_are_joined_and_versions_kept_apart(bench, results):
    results({}, path="old.jsonl")
    results({"name": "b"}, path="more.jsonl")
    results({"version": "next", "seconds": 0.5}, path="new.jsonl")
    assert bench("report", "old.jsonl", "more.jsonl").row("race")[:2] == ["2", "2"]
    done = bench("report", "old.jsonl", "new.jsonl")
    assert [done.row(name)[5] for name in ("race (old)", "race (new)")] == ["1.00", "0.50"]


@pytest.mark.parametrize(
    ("change", "words", "message"),
    [
        ({"timeout": 5}, "a b", "b: error: these results had --timeout 5, but the first had 10"),
        ({"sha256": "0"}, "a b", "b: error: the problem lia/a.smt2 is not the same as in a"),
        ({"timeout": 5}, "a b --timeout 6", "b: error: these results had --timeout 5, so 6 needs new runs"),
        ({}, "a --name z3=Z3", "with a contestant as OLD, not 'z3=Z3'; choose from race"),
        ({}, "a --suite-name lia=", "with a suite as OLD"),
        ({"contestant": "z3"}, "a b --name z3=race", "two contestants would be called 'race'"),
        ({"contestant": "long name " * 6}, "a b --plots p --plot-size 3x3cm", "no room for the plot"),
        ({}, "a gone", "gone: error: cannot read the file"),
        ({}, "a -c z3", "no such results of 'z3'; choose from race"),
        ({}, "a --scatter race z3", "no such results of 'z3'"),
        ({}, "a b --csv b", "the CSV would overwrite the results"),
        ({}, "a --html gone/x", "cannot write the page"),
        ({}, "a --plots b", "cannot make the folder"),
    ],
)
def test_what_cannot_be_reported(bench, results, change, words, message):
    results({}, path="a")
    results(change, path="b")
    done = bench("report", *words.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err


def test_names_stay_text_in_csv_markdown_and_the_terminal(bench, odd_names):
    done = bench("report", "--csv", "r.csv", "--problems")
    assert NAME in done.out
    assert "caf\\udce9\\n.smt2" in done.out
    assert "\x1b" not in done.out
    with open("r.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [(row["name"], row["outcome"]) for row in rows[:2]] == [(f"'{NAME}", "solved"), (f"'{NAME}", "crashed")]
    assert (rows[1]["message"][:2], rows[1]["seconds"]) == ("'-", "1.0")
    markdown = bench("report", "--markdown", "-", "--problems").out
    assert markdown.startswith("### Summary\n\n| Contestant ")
    assert r"""=1+1 \<script\>alert(1)\</script\> 'a' "b" \| \\input{x} \$y\_1\$ 5% é μ.smt2""" in markdown


def test_names_stay_text_in_latex(bench, odd_names):
    tables = bench("report", "--latex", "-", "--problems", "--latex-width", "90cm").out
    assert r"\textless{}script\textgreater{}" in tables
    assert r"\textbackslash{}input\{x\} \$y\_1\$ 5\% é $\mu$.smt2" in tables


@pytest.mark.needs("pdflatex")
@pytest.mark.parametrize(("kind", "options"), [("article", ""), ("article", "twocolumn"), ("amsart", "12pt")])
def test_the_tables_fit_the_page(bench, golden, odd_names, results, write, kind, options):
    names = [
        "z3",
        "a_b & c",
        "{100%} #1",
        "UltimateTreeAutomizer",
        "W" * 40,
        "chc:spacer,unfolding",
        "x " * 30,
        "Σα ≥ λ",
    ]
    suites = ["chc-comp25-benchmarks_LIA-Lin-Arrays_hcai-bench_svcomp", "R&D #3 {50%}", "M" * 90]
    runs = [
        {"contestant": name, "suite": suites[n % 3], "name": f"{n}.smt2", "seconds": n * repeat / 9, "repeat": repeat}
        for name in names
        for n in range(45)
        for repeat in (1, 2)
    ]
    results(*runs, path="many.jsonl")
    for stem, files in ("few", [golden, "hflz-bench.jsonl"]), ("many", ["many.jsonl"]):
        assert bench("report", *files, "--latex", f"{stem}.tex", "--problems").status == 0
    preamble = rf"\documentclass[{options}]{{{kind}}}\usepackage{{booktabs}}"
    write({"paper.tex": preamble + r"\begin{document}Text.\input{few}\input{many}\end{document}"})
    done = subprocess.run(["pdflatex", "-halt-on-error", "-draftmode", "paper"], capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout
    assert re.findall(r"Overfull.*|Float too large.*", Path("paper.log").read_text("latin-1")) == []
    labels = re.findall(r"\\newlabel\{tab:(.*?)\}", Path("paper.aux").read_text("latin-1"))
    assert len(labels) == len(set(labels))
    assert "{Continued.}" in Path("many.tex").read_text()
    assert {"few-summary", "few-flagged", "many-suites", "many-common", "many-repeats", "many-problems"} < {*labels}


def test_latex_loses_no_figure_when_it_parts_a_table(bench, results):
    results(*[{"contestant": f"c{c}", "name": str(n), "seconds": c + n / 100} for c in range(8) for n in range(50)])
    tables = bench("report", "--tables", "problems", "--latex", "-", "--latex-width", "8cm").out
    assert tables.count(r"\toprule") > 2
    assert sorted(re.findall(r"\d\.\d\d", tables)) == [f"{c}.{n:02}" for c in range(8) for n in range(50)]
    assert re.findall(r"\\textbf\{(\d)", tables) == ["0"] * 50


def test_plots_are_svg_or_pdf_and_names_stay_text(bench, odd_names):
    assert bench("report", "--plots", "p", "--plot-size", "15cm").status == 0
    assert bench("report", "--plots", "p", "--plot-format", "pdf").status == 0
    stems = ["cactus", "scatter-race-vs-_-img-src-x-onerror-alert-2-oops"]
    assert sorted(os.listdir("p")) == [f"{stem}.{format}" for stem in stems for format in ("pdf", "svg")]
    for stem, label in zip(stems, [f"{RIVAL}: 1", f"{RIVAL} (seconds)"], strict=True):
        assert label in ElementTree.parse(f"p/{stem}.svg").getroot().itertext()
        assert Path(f"p/{stem}.pdf").read_bytes().startswith(b"%PDF")


def test_plots_of_nothing_solved(bench, results):
    results(*[{"contestant": name, "verdict": None, "ending": "timeout"} for name in "ab"])
    assert bench("report", "--plots", "p").status == 0
    assert ">a: 0<" in Path("p/cactus.svg").read_text()


@pytest.mark.needs("chromium")
def test_the_page_in_a_browser(bench, golden, odd_names):
    assert bench("report", golden, "hflz-bench.jsonl", "--html", "page.html").status == 0
    with sync_playwright() as playwright:
        # Chromium puts a socket in the temporary folder, whose path must be short.
        settings = {name: value for name, value in os.environ.items() if name != "TMPDIR"}
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), env=settings)
        page, events = browser.new_page(offline=True), []
        for event in "dialog", "pageerror", "console":
            page.on(event, lambda happening: events.append(happening))
        page.on("request", lambda request: events.append(request.url))
        page.goto(address := Path("page.html").resolve().as_uri())

        def column(number):
            return page.locator(f"#problems tbody tr:visible td:nth-child({number})").all_text_contents()

        assert page.locator("#summary tbody td:first-child").all_text_contents() == [
            "race",
            "z3",
            RIVAL,
            "virtual best",
        ]
        assert NAME in column(2)
        assert page.locator("script").count() == 1
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 6
        page.click("#problems th:has-text('z3')")
        assert column(5)[:4] == ["sat 0.50", "sat 4.00", "unsat 6.00", "timeout"]
        page.click("#problems th:has-text('z3')")
        assert (column(5)[0], column(5)[-1]) == ("wrong: unsat", "-")
        page.check("#faults")
        assert sorted(column(2)) == [NAME, "d.smt2", "e.smt2", "f.smt2"]
        page.fill("#filter", "LIA crashed")
        assert (column(2), page.text_content("#shown")) == (["f.smt2"], "1 of 10")
        page.select_option("#cactus", "ml")
        assert page.locator("img.cactus:visible").get_attribute("alt") == "Cactus plot of ml"
        assert events == [address]
        browser.close()


def test_ten_thousand_rows_take_linear_work(bench, golden, recorded, write, monkeypatch):
    row, looks, outcome = recorded(golden)[0], [], standings.Run.outcome.fget
    rows = [{**row, "name": str(n // 4), "contestant": "abcd"[n % 4], "seconds": n / 1000} for n in range(10_000)]
    write({"r": "\n".join(map(json.dumps, rows))})
    monkeypatch.setattr(standings.Run, "outcome", property(lambda run: looks.append(None) or outcome(run)))
    done = bench("report", "r", "--html", "page.html", "--csv", "r.csv")
    assert done.row("a")[:2] == ["2500", "2500"]
    assert Path("r.csv").read_text().count("\n") == 10_001
    assert len(looks) < 40 * len(rows)


def test_the_base_install_runs_and_reports_and_names_the_extras(write):
    write({"s/a.in": "sat"})
    script = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["matplotlib", "jinja2", "distributed", "benchexec", "numpy"]))
        from hflz.cli import main
        assert not any(name.startswith(("hflz.bench", "psutil")) for name in sys.modules)
        for words in "s -c c=cat", "report --latex t", "report --html p", "report --plots p", "s --scheduler x":
            print(main(["bench", *words.split()], sys.stderr, sys.stderr), end="")
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "00222"
    assert [done.stderr.count(f"pip install '.[{extra}]'") for extra in ("report", "cluster")] == [2, 1]
