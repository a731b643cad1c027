import io
import re
from itertools import product
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
import typst
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from analysis.charts import FORMATS, Chart, Style, draw, render, save
from analysis.charts.fonts import BUNDLED
from analysis.charts.scales import Scale
from sims.errors import OddsmithError
from tests.analysis.specimens import HOSTILE, charts

CHARTS = charts()
BARS = CHARTS["tornado"]


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.mark.parametrize(
    ("width", "mm"),
    [("homebrewery", 84.45), ("3.25 in", 82.55), ("84,5mm", 84.5), (90, 90), ("A5", 122), ("6×9 column", 58.2)],
)
def test_files_are_exactly_as_wide_as_asked(width, mm):
    svg, pdf, png = (render(*BARS, Style(width), format) for format in ("svg", "pdf", "png"))
    assert float(re.search(rb'width="([\d.]+)pt"', svg)[1]) == pytest.approx(mm * 72 / 25.4)
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(mm * 72 / 25.4)
    image = Image.open(io.BytesIO(png))
    assert image.width == round(mm * 600 / 25.4)
    assert image.info["dpi"] == pytest.approx((600, 600), abs=0.01)


@pytest.mark.parametrize("name", CHARTS)
def test_text_and_lines_are_large_enough_to_print(name):
    svg = render(*CHARTS[name], Style("a5-column", "grey")).decode()
    assert min(map(float, re.findall(r"font(?:-size)?: (?:700 )?([\d.]+)px", svg))) >= 7
    widths = re.findall(r"stroke-width: ([\d.]+)", svg)
    assert widths or name == "heat"  # which has no lines
    assert all(float(width) >= 0.75 for width in widths)


@pytest.mark.parametrize("outlines", [False, True])
@pytest.mark.parametrize("name", ["tornado", "heat", "stacked", "spiral-lines"])
def test_an_svg_looks_as_matplotlib_paints_it(name, outlines, tmp_path):
    style = Style(90, "grey", outlines=outlines)
    (tmp_path / "chart.svg").write_bytes(render(*CHARTS[name], style))
    (tmp_path / "page.typ").write_text('#set page(width: auto, height: auto, margin: 0pt)\n#image("chart.svg")')
    ours = typst.compile(str(tmp_path / "page.typ"), format="png", ppi=300, font_paths=[str(BUNDLED)])
    files = ours, render(*CHARTS[name], style, "png", 300)
    one, other = (np.array(Image.open(io.BytesIO(file)).convert("L").resize((24, 16)), float) for file in files)
    assert np.abs(one - other).max() < 16


@pytest.mark.parametrize("whole", [False, True])
def test_round_numbers_are_those_that_matplotlib_would_label(whole):
    for low, width, most in product([0, -7, 3, 1200], [1, 7, 13, 97, 1.3e7], [1, 3, 6, 11]):
        usual = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1).tick_values(low, low + width)
        within = [tick for tick in usual if low - 1e-9 <= tick <= low + width + 1e-9]
        assert Scale(low, low + width, whole=whole).ticks(most) == pytest.approx(within)


@pytest.mark.parametrize("format", FORMATS)
def test_the_same_input_gives_the_same_bytes_whatever_the_settings(format):
    first = render(*BARS, Style(60, "grey"), format)
    with matplotlib.rc_context({"figure.facecolor": "red", "savefig.bbox": "tight", "font.family": "serif"}):
        before = repr(matplotlib.rcParams)
        assert render(*BARS, Style(60, "grey"), format) == first
        assert repr(matplotlib.rcParams) == before
    assert not re.search(rb"CreationDate|dc:date", first)


def test_fonts_are_embedded_or_outlined_and_never_type_3():
    pdf = render(*BARS, format="pdf")
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert b"/BaseFont" not in render(*BARS, Style(outlines=True), "pdf")
    assert not texts(render(*BARS, Style(outlines=True)))


@pytest.mark.parametrize("font", ["dejavu serif", str(BUNDLED / "DejaVuSerif.ttf")])
def test_the_books_font_is_used(font):
    fonts = re.findall(rb"/BaseFont /\w+\+([\w-]+)", render(*BARS, Style(font=font), "pdf"))
    assert fonts and all(name.startswith(b"DejaVuSerif") for name in fonts)


@pytest.mark.parametrize("font", ["No Such Face", "missing.ttf"])
def test_a_missing_font_is_an_error(font):
    with pytest.raises(OddsmithError, match=font):
        render(*BARS, Style(font=font))


def test_letters_that_no_font_has_are_never_printed_as_boxes():
    chart = Chart(title="A \U0010fffd")
    assert "A \U0010fffd" in texts(render(BARS[0], chart))
    with pytest.raises(OddsmithError, match="No installed font"):
        render(BARS[0], chart, format="pdf")


def test_a_designers_text_stays_text():
    assert texts(render(BARS[0], Chart(title=f"{HOSTILE}\x00"), Style(300)))[0] == HOSTILE


@pytest.mark.parametrize("options", [{"width": "wide"}, {"width": 3}, {"theme": "pink"}])
def test_a_wrong_style_is_refused(options):
    with pytest.raises(OddsmithError):
        Style(**options)


def test_a_chart_takes_the_width_of_its_axes():
    figure = Figure((8, 4))
    axes = figure.add_axes((0.5, 0, 0.5, 1))
    height = draw(axes, *BARS)
    assert tuple(axes.bbox.size * 72 / figure.dpi) == pytest.approx((288, height))
    file = io.BytesIO()
    figure.savefig(file, format="png")
    inked = Image.open(file).convert("L").point(lambda level: level < 250).getbbox()
    assert 400 <= inked[0] < 410 and 770 < inked[2] <= 800


@pytest.mark.parametrize("format", FORMATS)
def test_saving_replaces_a_chart_but_no_other_file(tmp_path, format):
    path = tmp_path / f"out.{format.upper()}"
    save(path, *BARS, Style(60))
    save(path, *BARS, Style(61))
    assert path.read_bytes() == render(*BARS, Style(61), format)
    Figure((1, 1)).savefig(path, format=format)
    theirs = path.read_bytes()
    with pytest.raises(OddsmithError, match="did not write it"):
        save(path, *BARS, Style(60))
    assert path.read_bytes() == theirs


def test_saving_replaces_an_svg_of_the_first_release(tmp_path):
    path = tmp_path / "chart.svg"
    Figure((1, 1)).savefig(path, metadata={"Creator": "Oddsmith", "Date": None})
    save(path, *BARS)
    assert path.read_bytes() == render(*BARS)
