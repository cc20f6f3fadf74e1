"""The manual names every setting, option and file, and its links lead somewhere."""

import csv
import json
import re
from itertools import pairwise
from pathlib import Path

import pytest
import yaml
from manual import PAGES, name_of, parse, spans
from run_helpers import ROOT, small

from rlox.analysis.cli import main as report

CONF = ROOT / "conf"
# Besides settings.md. The agents of one family refer to each other's pages.
PAGES_OF_GROUP = {
    "algo": ["algorithms/*.md", "networks.md"],
    "env": ["running.md"],
    "regime": ["regimes.md"],
    "adapt": ["adaptation.md", "auto.md"],
    "detector": ["detector.md"],
    "cluster": ["sweeps.md"],
    "search": ["sweeps.md"],
    "study": ["studies.md"],
}


def missing(names, *patterns):
    """The names that none of the pages sets as code."""
    pages = [page for pattern in patterns for page in (ROOT / "docs").glob(pattern)]
    code = " ".join(span for page in pages for token in parse(page) for span in spans(token))
    return ", ".join(sorted(set(names) - {*re.findall(r"\w+", code), *re.findall(r"[\w.-]+", code)}))


def settings_in(path):
    values = yaml.safe_load(path.read_text(encoding="utf-8"))
    return {key: value for key, value in values.items() if key not in ("defaults", "hydra")}


@pytest.mark.parametrize("group", PAGES_OF_GROUP)
def test_every_option_and_setting_of_a_group_is_described(group):
    keys = set(settings_in(CONF / "rlox.yaml").get(group, ()))
    for path in (CONF / group).rglob("*.yaml"):
        settings = settings_in(path)
        # A file in the global package has its settings under the group's name.
        keys |= settings.get(group, settings).keys()
    options = {path.stem for path in (CONF / group).glob("*.yaml")} - {"default", "none"}
    assert not missing(keys, "settings.md", *PAGES_OF_GROUP[group])
    assert not missing(options, "running.md", *PAGES_OF_GROUP[group])


def test_every_other_setting_is_described():
    settings = settings_in(CONF / "rlox.yaml")
    nested = (
        value for key, value in settings.items() if isinstance(value, dict) and key not in PAGES_OF_GROUP
    )
    groups = {path.name for path in CONF.iterdir() if path.is_dir()} - {"hydra", "tuned"}
    assert not missing(groups.union(settings, *nested), "settings.md")


def test_every_file_key_and_column_of_a_run_is_described():
    probes = "log.probes=[kl,rank,gradient_variance]"
    small("pendulum", "regime=reward_scale", "regime.first=100", probes, run_dir="run").train(300)
    names = {path.name for path in Path("run").iterdir() if not path.name.startswith(".")}
    names |= json.loads(Path("run/run.json").read_text()).keys()
    for path in Path("run").glob("*.csv"):
        header = next(csv.reader(path.read_text().splitlines()))
        names |= {re.sub(r"^(actor|critic)_", "NET_", column) for column in header}
    assert not missing(names, "run-folder.md", "diagnostics.md")


def test_every_option_of_a_report_is_described(capsys):
    with pytest.raises(SystemExit):
        report(["--help"])
    assert missing(re.findall(r"--[\w-]+", capsys.readouterr().out), "reports.md") == "--help"


def anchors_in(page):
    headings = (text.content for token, text in pairwise(parse(page)) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    children = (child for token in parse(page) for child in token.children or ())
    for link in filter(None, (child.attrs.get("href") or child.attrs.get("src") for child in children)):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors_in(target), link
