import hashlib
import re
from base64 import b64decode
from collections import defaultdict
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from blake3 import blake3
from scipy.stats import binomtest

from assayd_train import fan_out
from assayd_train.evaluation import peers
from assayd_train.methods import auto
from assayd_train.report import regions, training_page
from tests import materials
from tests.conftest import need
from tests.system.chromium import PROGRAM, chromium
from tests.train.cases import SMALL_SWARM, call, call_json, refusal

SECTIONS = {"summary", "data", "outliers", "novelty", "approval"}
OF_CLASSIFIERS = {"recall", "confusion", "calibration", "strangers", "regions", "peers"}
FIXED = ("--method", "lrsc", "--view", "snv", "--lambda", 0.01, "--tolerance", 0)


class Page(HTMLParser):
    """The text, the rows under each id, and the text within the charts."""

    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self.drawn = "", set(), []
        self.rows, self._id, self._in_cell = defaultdict(list), None, False
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.tags.add(tag)
        self._id = attrs.get("id", self._id)
        rows = self.rows[self._id]
        if tag == "tr":
            rows.append([])
        elif tag in ("td", "th"):
            rows[-1].append("")
            self._in_cell = True
        elif tag == "img":
            chart = b64decode(attrs["src"].removeprefix("data:image/svg+xml;base64,"))
            self.drawn += map(str.strip, ElementTree.fromstring(chart).itertext())

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.text += data
        if self._in_cell:
            self.rows[self._id][-1][-1] += data

    def table(self, name):
        return self.rows[name][1:]


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """The same code with less of it: in this process, with one peer on one view."""
    monkeypatch.setattr(fan_out, "find_spec", lambda name: None)
    monkeypatch.setattr(training_page, "PEERS", ["knn"])
    monkeypatch.setattr(peers, "PEER_VIEWS", ("snv",))
    monkeypatch.setattr(auto, "VIEWS", {"raw": ()})
    monkeypatch.setattr(regions, "MOST_PROBED", 12)


@pytest.fixture
def report(tmp_path):
    def write(rows, *options, command="train", columns=("label",)):
        table = materials.write_table(tmp_path / "t.csv", rows, columns=columns)
        out = ("--out", tmp_path / "m.assay") if command == "train" else ()
        call(command, table, *out, "--report", tmp_path / "r.html", *options)
        return Page(tmp_path / "r.html")

    return write


def wilson(right, count):
    return "{:.1%} to {:.1%}".format(*binomtest(right, count).proportion_ci(method="wilson"))


def with_faults():
    """Spectrum 2 is a shale far too strong, and spectrum 4 a granite. Both have a wrong label."""
    rows, rng = materials.labelled(16), np.random.default_rng(1)
    rows[1] = "granite", 5 * materials.spectrum("shale", rng)
    rows[3] = "basalt", materials.spectrum("granite", rng)
    return rows


def test_page_counts_the_planted_faults_and_holds_the_hashes(report, tmp_path):
    rows = with_faults()
    # Among brighter and darker basalts, spectrum 4 is not far enough out to be screened.
    rows[::3] = [(label, y * (0.8 + 0.4 * (at % 3) / 2)) for at, (label, y) in enumerate(rows[::3])]
    page = report(rows)
    assert [row[:2] for row in page.table("dropped")] == [["spectrum 2", "granite"]]
    assert [row[:3] for row in page.table("suspects")] == [["spectrum 4", "basalt", "granite"]]
    assert page.table("confusion") == [
        ["basalt", "15", "1", "·"],
        ["granite", "·", "15", "1"],
        ["shale", "·", "·", "16"],
    ]
    assert page.table("recall")[2][:5] == ["shale", "16", "16", "100.0%", wilson(16, 16)]
    assert "Best match is right95.8%" in page.text
    assert sum(int(row[1]) for row in page.table("calibration")) == 48
    assert hashlib.sha256((tmp_path / "m.assay").read_bytes()).hexdigest() in page.text
    assert f"BLAKE3{blake3((tmp_path / 't.csv').read_bytes()).hexdigest()}" in page.text
    assert "The worst case, labelled basalt: spectrum 4" in report(rows, *FIXED).text


@pytest.mark.parametrize(
    ("options", "own"),
    [
        (("--method", "auto"), set()),
        (("--method", "bl", "--n3", 20), set()),
        (("--method", "pso-bl", *SMALL_SWARM), {"swarm"}),
        (FIXED, {"mixtures"}),
    ],
)
def test_every_method_gets_every_section(report, options, own):
    page = report(materials.labelled(6), *options)
    assert set(page.rows) - {None, "accuracy"} == SECTIONS | OF_CLASSIFIERS | own
    assert len(page.table("peers")) == 2


def test_one_class_page_claims_no_accuracy_and_says_what_was_not_measured(report):
    page = report(materials.labelled(20, labels=["shale"]), "--screening", "none")
    assert set(page.rows) - {None} == SECTIONS
    assert "Best match" not in page.text
    assert "rejects other materials was not measured" in page.text


@pytest.mark.parametrize("options", [("--method", "auto"), FIXED])
def test_the_one_band_in_which_two_classes_differ_is_the_region_that_decides(report, options):
    rows = [
        ("ab"[at % 2], y + at % 2 * 0.05 * materials.band(8270, width=60))
        for at, (_, y) in enumerate(materials.labelled(24, labels=["shale"]))
    ]
    for _, first, *_ in report(rows, *options).table("regions"):
        low, high, share = map(float, re.findall(r"\d+", first))
        assert low < 8270 < high < low + 250
        assert share > 60


def test_replicates_of_random_labels_flatter_no_figure(report):
    rng = np.random.default_rng(0)
    rows = [
        ("ab"[at % 2], f"s{at}", 1 + y + rng.normal(0, 0.001, len(y)))
        for at, y in enumerate(rng.normal(0, 0.1, (30, len(materials.AXIS))))
        for _ in range(3)
    ]
    page = report(rows, *FIXED, columns=("label", "group"))
    figures = [row[3] for row in page.table("recall")] + [row[1] for row in page.table("peers")]
    assert max(float(each.rstrip("%")) for each in figures) < 85  # a leak scores 100


def test_page_says_when_it_compares_on_a_sample_or_not_at_all(report, monkeypatch):
    monkeypatch.setattr(training_page, "MOST_COMPARED", 33)
    assert "a sample of 33 of the 36 spectra" in report(materials.labelled(12), *FIXED).text
    rows = [(label, "0", y) for label, y in materials.labelled(4)]
    page = report(rows, *FIXED, columns=("label", "fold"))
    assert "No comparison could be made. A split leaves 0 groups" in page.text


def test_evaluation_page_shows_each_method_and_takes_a_range(report, tmp_path):
    rows = [(label, str(at // 12), y) for at, (label, y) in enumerate(with_faults())]
    methods = ("--method", "knn", "--method", "lrsc", "--view", "snv", "--tolerance", 0)
    options = (*methods, "--range", "4500:8000")
    page = report(rows, *options, command="evaluate", columns=("label", "fold"))
    assert set(page.rows) >= SECTIONS | OF_CLASSIFIERS | {"errors", "grid", "mixtures"}
    assert "176 points, 4500 to 8000" in page.text
    assert page.table("errors")[2] == ["shale", "·", "·", "16", "100.0%", wilson(16, 16)]
    (printed,) = call_json("evaluate", tmp_path / "t.csv", *options)
    shown = {tuple(row[:2]) for row in page.table("peers")}
    assert {(e["method"], f"{e['accuracy']:.1%}") for e in printed["performances"]} <= shown


def test_evaluation_of_peers_alone_describes_no_model(report):
    page = report(materials.labelled(6), "--method", "knn", command="evaluate")
    assert set(page.rows) - {None} == {"peers", "data", "errors", "approval"}


def test_report_that_cannot_be_placed_is_refused_before_the_work(tmp_path):
    table = materials.write_table(tmp_path / "t.csv", materials.labelled(4))
    assert "overwrite" in refusal("evaluate", table, "--report", table, status=2)
    assert "does not exist" in refusal("evaluate", table, "--report", tmp_path / "a/r", status=2)


def test_labels_and_file_names_stay_text_and_the_page_fetches_nothing(tmp_path):
    need(PROGRAM, "Chromium is not installed")
    names = dict(zip(materials.PEAKS, ("<script>x()", r"$\frac{$ & 5$", "花崗岩"), strict=True))
    for at, (label, y) in enumerate(materials.labelled(5)):
        (folder := tmp_path / "data" / names[label]).mkdir(parents=True, exist_ok=True)
        (folder / f"<i>{at}.csv").write_text(materials.two_columns(y))
    path = tmp_path / "r.html"
    call("train", tmp_path / "data", "--out", tmp_path / "<u>.assay", "--report", path, *FIXED)
    page = Page(path)
    assert not page.tags & {"script", "i", "u"}
    assert set(names.values()) <= set(page.drawn) & {row[0] for row in page.table("recall")}
    assert len(files := page.table("files")) == 15
    assert all("<i>" in name for name, _ in files)
    with chromium() as browser:
        tab, asked = browser.new_page(viewport={"width": 690, "height": 900}), []  # A4's text
        tab.on("request", lambda request: asked.append(request.url))
        tab.emulate_media(media="print")
        tab.goto(path.as_uri())
        assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert tab.evaluate("document.documentElement.scrollWidth") == 690
    assert [url for url in asked if not url.startswith("data:")] == [path.as_uri()]
