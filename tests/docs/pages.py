"""The manual's pages, and the commands that they show."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [
    "README.md",
    "CHANGELOG.md",
    *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md")),
]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# The only lines that are not run: those that need root, or a package index on another machine.
AS_ROOT = "# As root"  # opens a block
NOT_RUN = re.compile(r"sudo |make |python3 -m venv |\S*pip (install|wheel) ")


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose_of(page):
    return FENCE.sub("", text_of(page))


def blocks_of(page, language):
    return [body for kind, body in FENCE.findall(text_of(page)) if kind == language]


def lines_of(block):
    lines = block.replace("\\\n", " ").splitlines()
    return [line for line in lines if line.strip() and not line.startswith("#")]


def code_spans_of(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose_of(page))]


def commands_to_run(page):
    blocks = [block for block in blocks_of(page, "sh") if not block.startswith(AS_ROOT)]
    return [line for block in blocks for line in lines_of(block) if not NOT_RUN.match(line)]
