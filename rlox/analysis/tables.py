"""One table as terminal text, Markdown, LaTeX and CSV. In each, a user's text stays text."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rlox.analysis.arms import group_by

MISSING = "-"
TERMINAL_WIDTH = 110
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)


@dataclass
class Table:
    """`data` goes whole into the CSV. The other forms show `columns`, a map from name to header.

    A column X is shown with its interval where `data` has X_low and X_high. Rows are set in sections,
    each headed by `heading` with the row's values put in. Columns in `counts` are whole numbers.
    """

    name: str
    title: str
    caption: str
    data: pd.DataFrame
    columns: Mapping[str, str]
    heading: str = ""
    counts: Sequence[str] = ()

    @cached_property
    def headers(self) -> list[str]:
        return [printable(header) for header in self.columns.values()]

    @cached_property
    def numeric(self) -> list[bool]:
        """For each column shown, whether it is aligned to the right."""
        return [name not in self.data or self.data[name].dtype.kind in "iuf" for name in self.columns]

    @cached_property
    def sections(self) -> list[tuple[str, list[tuple[str, ...]]]]:
        """Each heading with its rows of cells."""
        sections = []
        for heading, rows in group_by(self.data.to_dict("records"), self._heading).items():
            cells = [self._cells(*column, rows) for column in zip(self.columns, self.numeric, strict=True)]
            sections.append((heading, list(zip(*cells, strict=True))))
        return sections

    def to_text(self) -> str:
        rows = [self.headers, *(row for _, section in self.sections for row in section)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

        def line(cells: Sequence[str]) -> str:
            columns = zip(cells, widths, self.numeric, strict=True)
            return "  " + "  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in columns).rstrip()

        lines = [self.title.upper(), *textwrap.wrap(printable(self.caption), TERMINAL_WIDTH), ""]
        lines += [line(self.headers), line(["-" * width for width in widths])]
        for heading, section in self.sections:
            lines += [heading] * bool(heading) + [line(row) for row in section]
        return "\n".join(lines) + "\n"

    def to_markdown(self) -> str:
        def line(cells: Sequence[str]) -> str:
            return f"| {' | '.join(map(escape_markdown, cells))} |"

        rule = "|" + "".join("--:|" if right else ":--|" for right in self.numeric)
        lines = [f"## {self.title}", "", escape_markdown(self.caption), ""]
        for heading, section in self.sections:
            lines += [f"### {escape_markdown(heading)}", ""] * bool(heading)
            lines += [line(self.headers), rule, *map(line, section), ""]
        return "\n".join(lines)

    def to_latex(self) -> str:
        """A `tabular` for the booktabs package, with the caption in comments above it."""

        def line(cells: Sequence[str], numeric: Sequence[bool]) -> str:
            texts = [cell.translate(_LATEX) for cell in cells]
            signed = [
                re.sub(r"(?<!e)-(?=\d)", "$-$", t) if n else t for t, n in zip(texts, numeric, strict=True)
            ]
            return " & ".join(signed) + r" \\"

        lines = [f"% {text}" for text in textwrap.wrap(printable(f"{self.title}. {self.caption}"), 100)]
        lines += [rf"\begin{{tabular}}{{{''.join('r' if right else 'l' for right in self.numeric)}}}"]
        lines += [r"\toprule", line(self.headers, [False] * len(self.headers))]
        for heading, section in self.sections:
            span = rf"\multicolumn{{{len(self.headers)}}}{{l}}{{\emph{{{heading.translate(_LATEX)}}}}} \\"
            lines += [r"\midrule", *[span] * bool(heading), *(line(row, self.numeric) for row in section)]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])

    def to_csv(self) -> str:
        return self.data.map(_inert).rename(columns=_inert).to_csv(index=False, lineterminator="\n")

    def _heading(self, row: Mapping[Any, Any]) -> str:
        return printable(self.heading.format_map(row))

    def _cells(self, name: str, numeric: bool, rows: list[dict[Any, Any]]) -> list[str]:
        if not numeric:
            return [MISSING if pd.isna(row[name]) else printable(str(row[name])) for row in rows]
        keys = (name, f"{name}_low", f"{name}_high")
        values = np.array([[row.get(key, np.nan) for key in keys] for row in rows], dtype=float)
        style = ",.0f" if name in self.counts else _number_style(values)
        cells = []
        for estimate, low, high in values:
            parts = [] if np.isnan(estimate) else ["never" if estimate == np.inf else format(estimate, style)]
            parts += [] if np.isnan(low) else [f"[{low:{style}}, {high:{style}}]"]
            cells.append(" ".join(parts) or MISSING)
        return cells


def printable(text: str) -> str:
    """`text` with line breaks, terminal escapes and other control characters spelt out."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", printable(text))


def _inert(value: Any) -> Any:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _number_style(values: np.ndarray) -> str:
    """One format for a column, which gives its typical value three significant digits."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    typical = np.median(sizes) if len(sizes) else 100
    if not 1e-3 <= typical < 1e7 or sizes.max(initial=0) >= 1e9:
        return ".3g"
    return f",.{max(0, 2 - int(np.floor(np.log10(typical))))}f"
