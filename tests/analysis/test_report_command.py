import csv
import shutil
import subprocess
from itertools import product

import lxml.html
import numpy as np
import pandas as pd
import pytest
from made_up_runs import arms_of, regime, write_run
from markdown_it import MarkdownIt

from rlox.analysis import figures
from rlox.analysis.cli import main
from rlox.analysis.intervals import mean_interval
from rlox.analysis.report import make_report
from rlox.analysis.tables import Table

NAMES = [
    "<script>alert(1)</script>",
    "=1+1",
    "_under_score 50% & #1 {x} ~^",
    r"$\nosuch{$ \input{x}",
    "[a](b) | *c* `d` &amp;",
    "../../up",
]


def report(*arguments):
    return main(list(map(str, arguments)))


def test_a_folder_alone_gives_tables_figures_and_a_page(tmp_path, capsys):
    for seed, a, b, c in product(range(2), *[[True, False]] * 3):
        write_run(tmp_path, 1000 * a + 100 * b + 10 * c + 2 * seed, seed=seed, algo={"a": a, "b": b, "c": c})
    assert report(tmp_path) == 0
    out, printed = tmp_path / "report", capsys.readouterr().out
    assert str(out / "report.html") in printed
    assert "16 runs in 8 arms: 16 finished" in printed
    assert "1,111 [1,098, 1,124]" in printed
    assert sorted(pd.read_csv(out / "summary.csv")["mean"]) == [1, 11, 101, 111, 1001, 1011, 1101, 1111]
    assert len(pd.read_csv(out / "differences.csv")) == 7
    assert len(pd.read_csv(out / "runs.csv")) == 16
    assert (out / "return-halfcheetah.pdf").read_bytes().startswith(b"%PDF")
    page = lxml.html.parse(out / "report.html")
    assert len(page.xpath("//img")) == len(list(out.glob("*.png"))) == 4
    assert all(link.startswith(("data:", "#")) for link in page.xpath("//@src | //@href"))


@pytest.fixture(scope="module")
def odd_report(tmp_path_factory):
    root = tmp_path_factory.mktemp("odd")
    for (index, name), seed in product(enumerate(NAMES), range(2)):
        env = {"name": "../<b>$x^$"}
        write_run(
            root, index + seed, seed=seed, algo={"lr": index}, env=env, regime=regime(), record={"arm": name}
        )
    assert report(root, "--max-figures", 2) == 0
    return root / "report"


def test_names_stay_text_in_html_and_markdown(odd_report):
    markdown = MarkdownIt("commonmark").enable("table").render((odd_report / "report.md").read_text())
    for text in (markdown, (odd_report / "report.html").read_text()):
        page = lxml.html.fromstring(text)
        assert set(NAMES) <= {cell.text for cell in page.xpath("//td")}
        assert not page.xpath("//script | //b | //em | //td/*")


def test_names_stay_text_in_csv(odd_report):
    with (odd_report / "summary.csv").open() as file:
        assert {row["agent"] for row in csv.DictReader(file)} == {*NAMES} - {"=1+1"} | {"'=1+1"}


def test_names_stay_text_in_latex(odd_report):
    text = (odd_report / "summary.tex").read_text()
    assert r"\_under\_score 50\% \& \#1 \{x\} \textasciitilde{}\textasciicircum{} &" in text
    assert r"\$\textbackslash{}nosuch\{\$ \textbackslash{}input\{x\} &" in text
    assert "\n{[}a{]}(b) \\textbar{}" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex with booktabs")
def test_latex_compiles_the_tables(odd_report, tmp_path):
    tables = "\n\n".join(file.read_text() for file in odd_report.glob("*.tex"))
    source = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{tables}\end{{document}}"
    (tmp_path / "paper.tex").write_text(source)
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "paper"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout[-1000:]


def test_names_stay_text_in_a_legend(odd_report):
    with figures.style():
        texts = figures.plot_over_time(arms_of(odd_report.parent), "return").legends[0].get_texts()
    assert {text.get_text() for text in texts} == {f"{name}  (2 seeds)" for name in NAMES}
    assert not any(text.get_parse_math() for text in texts)


def test_control_characters_do_not_reach_the_terminal():
    table = Table("t", "T", "", pd.DataFrame({"agent": ["\x1b[2Ja\nb"]}), {"agent": "agent"})
    assert r"\x1b[2Ja\nb" in table.to_text()


def test_a_figure_shows_the_mean_its_band_and_the_shift(tmp_path):
    for seed in range(3):
        write_run(tmp_path, lambda step, seed=seed: step + seed, seed=seed, regime=regime())
    axes = figures.plot_over_time(arms_of(tmp_path), "return").axes[0]
    shift, mean = axes.lines
    assert list(shift.get_xdata()) == [10_000, 10_000]
    # The line holds its level up to the shift, and jumps there.
    before, after = np.split(np.arange(1001, 20_002, 1000), 2)
    np.testing.assert_allclose(mean.get_ydata(), [*before, before[-1], after[0], *after])
    assert list(mean.get_xdata()[9:13]) == [9500, 10_000, 10_000, 10_500]
    assert axes.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(
        mean_interval([20_000, 20_001, 20_002]).high
    )


def test_a_figure_for_a_paper_has_its_own_labels_and_width(tmp_path, capsys):
    for name in ("none", "reset"):
        write_run(tmp_path, adapt={"name": name})
    labels = ["--label", "adapt=none", "AVG", "--label", "env=halfcheetah", "Cheetah"]
    assert report(tmp_path, *labels, "--width", 3.25, "--max-figures", 1) == 0
    assert b"/MediaBox [ 0 0 234 " in (tmp_path / "report/return-cheetah.pdf").read_bytes()
    row = pd.read_csv(tmp_path / "report/differences.csv").iloc[0]
    assert list(row[["task", "agent", "baseline"]]) == ["Cheetah", "adapt=reset", "AVG"]
    for old, new, message in (("adapt=no", "x", "adapt=none"), ("adapt=none", "adapt=reset", "Two labels")):
        assert report(tmp_path, "--label", old, new) == 2
        assert message in capsys.readouterr().err


def test_a_late_shift_gets_a_close_up(tmp_path):
    write_run(tmp_path, regime=regime(first=16_000))
    plots = {plot.subject: plot for plot in make_report([tmp_path]).plots}
    assert plots["return near the shift"].draw().axes[0].get_xlim() == (15_000, 20_000)


def test_all_that_is_left_out_is_said(tmp_path, capsys):
    write_run(tmp_path, seed=0)
    write_run(tmp_path, seed=0)
    write_run(tmp_path, seed=1, record={"status": "diverged", "steps": 500, "cause": "critic is NaN"})
    write_run(tmp_path, seed=2, record={"status": "failed", "steps": 0, "code": "other"})
    write_run(tmp_path, steps=500)
    (write_run(tmp_path) / "run.json").write_text("")
    assert report(tmp_path, "--max-figures", 1) == 0
    printed = " ".join(capsys.readouterr().out.split())
    for words in [
        "could not be read",
        "code differs",
        "--until 500",
        "Unfinished",
        "Diverged",
        "repeat",
        "no score",
        "first 1 of",
    ]:
        assert words in printed
    assert "critic is NaN" in (tmp_path / "report" / "report.html").read_text()


def test_a_second_report_replaces_the_first_and_nothing_else(tmp_path, capsys):
    write_run(tmp_path)
    out = tmp_path / "report"
    assert report(tmp_path, "--diagnostic", "entropy", "--max-figures", 0) == 0
    assert [file.name for file in out.glob("*.png")] == ["entropy-halfcheetah.png"]
    (out / "mine.txt").write_text("mine")
    assert report(tmp_path, "--max-figures", 0) == 0
    assert not list(out.glob("*.png"))
    assert (out / "mine.txt").read_text() == "mine"

    (tmp_path / "summary.csv").write_text("mine")
    assert report(tmp_path, "--out", tmp_path, "--max-figures", 0) == 2
    assert "summary.csv is not from an earlier report" in capsys.readouterr().err
    assert (tmp_path / "summary.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "No folder 'nowhere'"),
        (["empty"], "No runs under 'empty'"),
        (["runs/a/run.json"], "is not a folder"),
        (["runs", "--diagnostic", "entropi"], "Did you mean 'entropy'"),
        (["runs", "--measure", "all"], "Unknown metric 'all'"),
        (["runs", "--baseline", "algo=ppo"], "Choices: avg"),
        (["runs", "--after", "2e4"], "leaves no steps"),
        (["runs", "--out", "runs/a/run.json"], "Cannot write"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_run(tmp_path, folder="runs/a")
    (tmp_path / "empty").mkdir()
    assert report(*arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
