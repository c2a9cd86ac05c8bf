import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given
from matplotlib.image import imread

import stemfold as api
from stemfold import Record, Structure
from stemfold.drawing import colours, diagram
from stemfold.report import PICTURED
from tests.helpers import ROOT, records, write_records

RNAS = ROOT / "examples/rnas.fasta"
HOSTILE = "</text><script>document.title='run'</script> $\\frac$ & \"q\" \x07\udce9"
SHAPE = Structure.from_dot_bracket(".((..((.[[.))..((.((...))))..))..]].")
KNOT = Record("knot", "A" * SHAPE.length, SHAPE.pairs)


def found(picture, tag):
    return ElementTree.fromstring(picture).findall(f".//{{*}}{tag}")


def test_elements():
    names = "".join(name[0] for name in colours.elements(SHAPE))
    assert names == "essmmsshpphssmmssisshhhssssmmsseeppe"


@given(records())
def test_any_structure_is_drawn_inside_the_page_with_all_its_pairs(record):
    for kind in ("diagram", "arcs"):
        picture = api.draw(record, kind=kind)
        assert len(found(picture.svg(), "polyline")) == len(record.pairs) + 1
        left, top, width, height = picture.scene.box
        for disc in found(picture.svg(), "circle"):
            assert 0 < float(disc.get("cx")) - left < width
            assert 0 < float(disc.get("cy")) - top < height


def test_knots_and_differences_have_their_own_colours():
    def strokes(picture):
        return [line.get("stroke") for line in found(picture.svg(), "polyline")]

    assert strokes(api.draw(KNOT)).count(colours.KNOT) == 2
    other = Record("other", KNOT.sequence, (*SHAPE.pairs[3:], (0, 35)))
    for kind, copies in (("diagram", 1), ("arcs", 2)):
        drawn = strokes(api.draw(KNOT, kind=kind, reference=other))
        counts = [drawn.count(c) for c in (colours._BOTH, colours._EXTRA, colours._MISSED)]
        assert counts == [7 * copies, 3, 1]


@pytest.mark.parametrize("kind", ["diagram", "arcs", "dots"])
def test_a_name_stays_text(kind):
    picture = api.fold(Record(HOSTILE, "GGGGCUUCGGCCCC")).draw(kind=kind)
    assert not found(picture.svg(), "script")
    assert HOSTILE[:-2] + "??" in [text.text for text in found(picture.svg(), "text")]
    assert imread(io.BytesIO(picture.content("png"))).std() > 0.02


def test_without_viennarna_arcs_stand_in(stemfold, tmp_path, monkeypatch):
    monkeypatch.setattr(diagram, "available", lambda: False)
    path = write_records(tmp_path / "k.dbn", [KNOT])
    ran = stemfold("draw", path, "-o", tmp_path / "k.svg")
    assert ran.code == 0 and "needs ViennaRNA" in ran.err
    assert (tmp_path / "k.svg").read_text() == api.draw(KNOT, kind="arcs").svg()
    assert stemfold("draw", path, "-o", tmp_path / "d.svg", "--kind", "diagram").code == 1


def test_the_command_draws_one_record_or_a_folder(stemfold, tmp_path):
    assert stemfold("draw", RNAS, "--name", "yeast", "-o", tmp_path / "t.svg") == (0, "", "")
    assert (tmp_path / "t.svg").read_text() == api.fold(api.read(RNAS)[0]).draw().svg()
    assert stemfold("draw", RNAS, "-o", f"{tmp_path}/all/", "--format", "png").code == 0
    assert [p.read_bytes()[1:4] for p in (tmp_path / "all").iterdir()] == [b"PNG"] * 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "a.svg"], "several records"),
        (["-o", "a.jpg"], ".svg or .png"),
        (["-o", "a.svg", "--format", "png"], "contradicts"),
        (["-o", "a.svg", "--name", "absent"], "no record called"),
        (["-o", "a.svg", "--name", "one", "-g", 2], "need --predict"),
        (["-o", "a.svg", "--name", "one", "--predict", "-g", 1, "-g", 2], "several gammas"),
        (["-o", "a.svg", "--name", "one", "--colour", "confidence"], "no confidence"),
        (["-o", "a.svg", "--name", "one", "--reference", RNAS], "do not hold its sequence"),
    ],
)
def test_what_cannot_be_drawn_is_refused(stemfold, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    ran = stemfold("draw", ROOT / "examples/family.sto", *options)
    assert ran.code == 1 and cause in ran.err and not list(tmp_path.iterdir())


def test_a_prediction_shows_itself_in_a_notebook():
    shown = api.fold(Record("<b>", "GGGGCUUCGGCCCC"))._repr_html_()
    assert "<svg" in shown and "&gt;&lt;b&gt;" in shown and "<b>" not in shown


@pytest.fixture
def report(stemfold, tmp_path):
    more = "".join(f">r{k}\nGGGAAACCC\n" for k in range(PICTURED))
    text = f"{RNAS.read_text()}>{HOSTILE}\nGGGGCUUCGGCCCC\n>bad<i>\nAC&GU\n{more}"
    (tmp_path / "in.fa").write_text(text, errors="surrogateescape")
    ran = stemfold("fold", tmp_path / "in.fa", "--report", tmp_path / "r.html")
    assert ran.code == 1 and ran.out.count("\n") == 3 * (PICTURED + 3)
    return tmp_path / "r.html"


def test_a_report_is_one_page_with_every_record(report):
    page = report.read_text()
    assert page.count("<details") == PICTURED + 3 and page.count("<svg") == 2 * (PICTURED - 1)
    assert page.count("<script>") == 1 and "<i>" not in page and "two strands" in page
    assert not re.search(r"(src|href)=", page)


def test_a_report_works_in_a_browser(report, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    typing = "filter.value = 'TRNA'; filter.dispatchEvent(new Event('input'))"
    report.write_text(report.read_text().replace("</body>", f"<script>{typing}</script></body>"))
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    command = [browser, *options, f"--user-data-dir={tmp_path}", "--dump-dom", report.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert f'<output id="count">1 of {PICTURED + 4}</output>' in shown
    assert "<title>stemfold predictions</title>" in shown
