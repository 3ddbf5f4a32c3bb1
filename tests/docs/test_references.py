"""What the pages name exists, and what the code offers is named in its reference page."""

import re
from typing import get_args
from urllib.parse import unquote

import click
import pytest

from assayd import config, health
from assayd.analysis.quality import QUALITY_CHECKS
from assayd.cli.main import COMMANDS, assayd
from assayd.models import manifest, novelty
from assayd.result import Result, Verdict
from assayd.sample import SampleResult
from tests.docs.pages import PAGES, ROOT, blocks_of, code_spans_of, lines_of, prose_of, text_of

OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]*")
# Where it is the program, and not a user, a unit or a folder.
CALL = re.compile(r"(?:^|-- |[/\\]|\| )assayd (?!--)([a-z][\w-]*)([^|#;&]*)")


def options_of(name):
    command = assayd.get_command(context := click.Context(assayd), name)
    params = command.get_params(context)
    return {"--help", *(flag for each in params for flag in (*each.opts, *each.secondary_opts))}


def shown_in(page):
    blocks = [*blocks_of(page, "sh"), *blocks_of(page, "powershell")]
    return [*code_spans_of(page), *(line for block in blocks for line in lines_of(block))]


@pytest.mark.parametrize("page", PAGES)
def test_commands_exist_and_take_the_options_shown_with_them(page):
    for shown in shown_in(page):
        for name, rest in CALL.findall(shown):
            assert name in COMMANDS, shown
            assert set(OPTION.findall(rest)) <= options_of(name), shown
        if (name := shown.split()[0]) in COMMANDS:
            assert set(OPTION.findall(shown)) <= options_of(name), shown


@pytest.mark.parametrize("page", PAGES)
def test_options_named_alone_belong_to_a_command_or_a_benchmark(page):
    scripts = "".join(path.read_text() for path in (ROOT / "benchmarks").glob("*.py"))
    known = set(OPTION.findall(scripts)).union(*map(options_of, COMMANDS))
    alone = [span for span in code_spans_of(page) if span.startswith("--")]
    assert set(OPTION.findall(" ".join(alone))) <= known


@pytest.mark.parametrize("page", PAGES)
def test_make_targets_exist(page):
    named = {shown.split()[1] for shown in shown_in(page) if shown.startswith("make ")}
    assert named <= set(re.findall(r"^([\w-]+):", text_of("Makefile"), re.MULTILINE))


def anchors_of(path):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)$", prose_of(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_and_anchors_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page)):
        file, _, anchor = unquote(link).partition("#")
        path = (ROOT / page).parent / file if file else ROOT / page
        if not path.exists() or (anchor and anchor not in anchors_of(path)):
            broken.append(link)
    assert not broken


def test_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"]({page})" not in text_of("README.md")] == []


def fields_of(*structs):
    return {name for struct in structs for name in struct.__struct_fields__}


def found_in(folder, pattern):
    sources = "".join(path.read_text() for path in (ROOT / "daemon/assayd" / folder).rglob("*.py"))
    found = set(re.findall(pattern, sources))
    assert found, f"{pattern} no longer matches the code"
    return found


REFERENCES = {
    "docs/configuration.md": fields_of(config.MqttSettings, config.InstrumentSettings),
    "docs/plant.md": fields_of(config.PageSettings, config.SparkplugSettings),
    "docs/dashboard.md": fields_of(Result, SampleResult, health.Health, health.Status),
    "docs/model-file.md": fields_of(
        manifest.Manifest, manifest.Signal, manifest.NoveltySpec, manifest.TrainingRecord
    ),
    "docs/checks.md": {
        *get_args(Verdict),
        *(check.name for check in QUALITY_CHECKS),
        *novelty.GROSS,
        novelty.SPECTRAL_DISTANCE,
        novelty.SCORE_DISTANCE,
        *found_in("analysis", r'(?:Check|UnusableError|\.require)\(\s*"(\w+)"'),
    },
    "docs/troubleshooting.md": found_in(".", r'Reason\(\s*State\.\w+,\s*"(\w+)"'),
}


@pytest.mark.parametrize("page", REFERENCES)
def test_reference_page_names_every_key_field_check_and_reason(page):
    assert REFERENCES[page] - set(code_spans_of(page)) == set()


def test_configuration_shown_as_complete_loads(tmp_path):
    (tmp_path / "assayd.toml").write_text(blocks_of("docs/configuration.md", "toml")[0])
    assert config.load_config(tmp_path / "assayd.toml").instruments
