"""A report as terminal text, and as a folder of files."""

import base64
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2

from rlox.analysis import figures
from rlox.analysis.arms import group_by
from rlox.analysis.report import Plot, Report
from rlox.analysis.tables import TERMINAL_WIDTH, escape_markdown, printable
from rlox.errors import RloxError

PAGE = "report.html"
# Lists the files of the last report: they, and no others, may be replaced or removed.
MANIFEST = ".rlox-report"
LEGEND = (
    "Lines are means over seeds, with pointwise 95% bootstrap bands (or, for two seeds, both runs). Dashes "
    "mark shifts, and dotted lines are unfinished runs. Along the bottom, | is an alarm and x a divergence. "
    "A diverged run goes on as a random policy in the return, and drops out of any other curve. Paired "
    "differences have their 95% interval thick and the corrected one thin."
)


class _Picture(NamedTuple):
    plot: Plot
    file: str
    data: str


def to_text(report: Report) -> str:
    notes = [
        textwrap.fill(
            printable(note),
            TERMINAL_WIDTH,
            initial_indent="- ",
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
        for note in report.notes
    ]
    return "\n".join([*(table.to_text() for table in report.tables), printable(report.census), *notes])


def write_report(report: Report, folder: Path, width_inches: float) -> None:
    """Writes the report's files in place of the last report's. Anything else in `folder` is left alone."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        contents = dict(_files(report, width_inches))
        manifest = folder / MANIFEST
        listed = manifest.read_text("utf-8", "replace").splitlines() if manifest.is_file() else []
        present = {path.name for path in folder.iterdir()}
        if foreign := sorted(present.intersection(contents).difference(listed)):
            raise RloxError(
                f"{folder / foreign[0]} is not from an earlier report. Move it, or choose another --out."
            )
        for name in present.intersection([*listed, MANIFEST]):
            (folder / name).unlink()
        for name, content in {MANIFEST: "\n".join(contents), **contents}.items():
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise RloxError(
            f"Cannot write the report to '{folder}': {error.strerror}. Choose another --out."
        ) from None


def _files(report: Report, width_inches: float) -> Iterator[tuple[str, str | bytes]]:
    yield "runs.csv", report.runs.to_csv()
    for table in report.tables + report.details:
        yield f"{table.name}.csv", table.to_csv()
    for table in report.tables:
        yield f"{table.name}.tex", table.to_latex()

    pictures: list[_Picture] = []
    taken: Counter[str] = Counter()
    with figures.style(width_inches):
        for plot in report.plots:
            stem = f"{_slug(plot.subject)}-{_slug(plot.task)}"
            taken[stem] += 1
            stem += f"--{taken[stem]}" * (taken[stem] > 1)
            figure = plot.draw()
            png = figures.render(figure, "png")
            yield f"{stem}.png", png
            yield f"{stem}.pdf", figures.render(figure, "pdf")
            pictures.append(_Picture(plot, f"{stem}.png", base64.b64encode(png).decode()))

    markdown = [f"# {escape_markdown(report.title)}\n", f"{escape_markdown(report.census)}\n"]
    markdown += [f"- {escape_markdown(note)}\n" for note in report.notes]
    markdown += [table.to_markdown() for table in report.tables]
    markdown += [f"## Figures\n\n{LEGEND}\n"] * bool(pictures)
    markdown += [f"![{escape_markdown(picture.plot.subject)}]({picture.file})\n" for picture in pictures]
    yield "report.md", "\n".join(markdown + [table.to_markdown() for table in report.details])

    template = files("rlox.analysis").joinpath("page.html.jinja").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    environment.filters["printable"] = printable
    galleries = group_by(pictures, lambda picture: picture.plot.subject)
    yield PAGE, environment.from_string(template).render(report=report, galleries=galleries, legend=LEGEND)


def _slug(text: str) -> str:
    """Short, and safe in any file system and in LaTeX's \\includegraphics."""
    return "-".join(re.findall(r"[a-z0-9_]+", re.sub(r"\b(env|regime)=", "", text.lower())))[:80].strip("-")
