"""A report's blocks, as HTML and as Markdown. All of their strings are plain text."""

from __future__ import annotations

import base64
import html
import re
from dataclasses import dataclass
from typing import Union


@dataclass
class Heading:
    text: str


@dataclass
class Subheading:
    text: str


@dataclass
class Paragraph:
    text: str


@dataclass
class Table:
    header: list[str]
    rows: list[list[str]]
    #: If set, the table is collapsed under this caption.
    summary: str = ""


@dataclass
class Picture:
    description: str
    svg: str


Block = Union[Heading, Subheading, Paragraph, Table, Picture]

TITLE = "bitkin benchmarks"
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2128; background: #fff; max-width: 72rem; margin: 2rem auto;
       padding: 0 1rem; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d0d7de; }
h3 { margin-top: 2rem; }
nav a { margin-right: 1rem; display: inline-block; }
.table { overflow-x: auto; margin: 1rem 0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .7rem; text-align: left; border-bottom: 1px solid #e6e9ed; }
th { vertical-align: bottom; }
.number { text-align: right; }
td.number { white-space: nowrap; }
tbody tr:hover { background: #f3f5f7; }
img { max-width: 100%; }
summary { cursor: pointer; }
"""


def number(value: float | None, unit: str = "") -> str:
    """Formats three significant digits, or all integer digits if there are more. None gives an empty string."""
    if value is None:
        return ""
    return (f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}") + unit


def one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _filled(table: Table) -> Table:
    """Drops empty columns, such as those of the GPU baselines in a CPU run."""
    kept = [i for i in range(len(table.header)) if any(row[i] for row in table.rows)]
    return Table([table.header[i] for i in kept], [[row[i] for i in kept] for row in table.rows], table.summary)


def _numeric(table: Table) -> list[bool]:
    is_number = re.compile(r"([-+]?[\d,.]+(e[-+]\d+)?[%×]?(: met|: missed)?|\d+-\d+-\d+)?").fullmatch
    return [all(is_number(row[i]) for row in table.rows) for i in range(len(table.header))]


def _shown(blocks: list[Block]) -> list[Block]:
    return [_filled(b) if isinstance(b, Table) else b for b in blocks if not isinstance(b, Table) or b.rows]


def _html(text: str) -> str:
    return html.escape(one_line(text))


def _html_table(table: Table) -> str:
    classes = [' class="number"' if numeric else "" for numeric in _numeric(table)]

    def line(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}{kind}>{_html(cell)}</{tag}>" for kind, cell in zip(classes, cells)) + "</tr>\n"

    body = "".join(line("td", row) for row in table.rows)
    text = f'<div class="table"><table><thead>{line("th", table.header)}</thead><tbody>\n{body}</tbody></table></div>'
    return f"<details><summary>{_html(table.summary)}</summary>{text}</details>" if table.summary else text


def as_html(blocks: list[Block]) -> str:
    """One page that needs no other file."""
    links: list[str] = []
    body: list[str] = []
    for block in _shown(blocks):
        if isinstance(block, Heading):
            links.append(f'<a href="#s{len(links) + 1}">{_html(block.text)}</a>')
            body.append(f'<h2 id="s{len(links)}">{_html(block.text)}</h2>')
        elif isinstance(block, Subheading):
            body.append(f"<h3>{_html(block.text)}</h3>")
        elif isinstance(block, Paragraph):
            body.append(f"<p>{_html(block.text)}</p>")
        elif isinstance(block, Table):
            body.append(_html_table(block))
        else:
            source = "data:image/svg+xml;base64," + base64.b64encode(block.svg.encode()).decode()
            body.append(f'<p><img alt="{_html(block.description)}" src="{source}"></p>')
    head = (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta name="viewport" content="width=device-width"><title>{TITLE}</title><style>{STYLE}</style></head>'
    )
    return "\n".join([head, f"<body><h1>{TITLE}</h1><nav>{''.join(links)}</nav>", *body, "</body></html>\n"])


def _markdown(text: str) -> str:
    """Escapes Markdown, except underscores inside words. The last three patterns prevent automatic links."""
    special = r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@"
    return re.sub(special, lambda match: "\\" + match[0], one_line(text))


def _markdown_table(table: Table) -> str:
    lines = ["| " + " | ".join(map(_markdown, cells)) + " |" for cells in [table.header, *table.rows]]
    lines.insert(1, "| " + " | ".join("---:" if numeric else "---" for numeric in _numeric(table)) + " |")
    text = "\n".join(lines)
    return f"<details><summary>{_html(table.summary)}</summary>\n\n{text}\n\n</details>" if table.summary else text


def as_markdown(blocks: list[Block]) -> dict[str, str]:
    """report.md and its pictures, by file name."""
    files: dict[str, str] = {}
    body = [f"# {TITLE}"]
    for block in _shown(blocks):
        if isinstance(block, Heading):
            body.append(f"## {_markdown(block.text)}")
        elif isinstance(block, Subheading):
            body.append(f"### {_markdown(block.text)}")
        elif isinstance(block, Paragraph):
            body.append(_markdown(block.text))
        elif isinstance(block, Table):
            body.append(_markdown_table(block))
        else:
            name = f"report-{len(files) + 1}.svg"
            files[name] = block.svg
            body.append(f"![{_markdown(block.description)}]({name})")
    return {**files, "report.md": "\n\n".join(body) + "\n"}
