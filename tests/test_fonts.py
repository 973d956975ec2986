"""Labels in other scripts are drawn with an installed font that has their letters."""

import warnings

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from rsaflow import plot_rdm
from rsaflow.rdm import RDM
from rsaflow.viz import fonts
from rsaflow.viz.page import Box, Page


def save_font(path, letters):
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((0, 800))
    pen.lineTo((800, 0))
    pen.closePath()
    glyphs = dict.fromkeys([".notdef", "wedge"], pen.glyph())
    font = FontBuilder(1000)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap(dict.fromkeys(map(ord, letters), "wedge"))
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Wedges", "styleName": "Regular", "psName": "Wedges"})
    font.setupOS2()
    font.setupPost()
    font.save(path)
    return str(path)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    file = save_font(tmp_path / "wedges.ttf", "顔いえ")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [file])
    yield
    fonts.families.cache_clear()
    fonts._installed.cache_clear()


def test_a_page_takes_the_letters_from_a_font_that_has_them(installed, tmp_path):
    page = Page(1, simulated=False)
    page.text(1, 0.5, "顔 and いえ")
    plot_rdm(RDM(1 - np.eye(3), ["顔", "いえ", "a"]), ax=page.axes(Box(3, 0, 1, 1)))
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each missing letter
        page.save(tmp_path / "a.png", tmp_path / "a.pdf")
    assert b"Wedges" in (tmp_path / "a.pdf").read_bytes()


def test_letters_that_no_font_has_are_named(installed, capsys):
    assert fonts.families("顔 体") == (fonts.OWN, "Wedges")
    assert "no installed font has '体'" in capsys.readouterr().err
