"""Path diagrams."""

import pytest
from bs4 import BeautifulSoup

import semgaps as sg
from semgaps import report


def test_diagram_orders_constructs_causally_and_shades_incomplete_indicators():
    model = "g =~ y1 + y2; f =~ x1 + x2; g ~ 0.4*f"
    svg = BeautifulSoup(report.path_diagram(model, "A model.", ["x2"]).data, "html.parser")
    x = {text.text: float(text["x"]) for text in svg.select("text")}
    assert x["f"] < x["0.4"] < x["g"]
    assert [box.find_next("text").text for box in svg.select("rect[fill]")] == ["x2"]


def test_observed_outcome_is_shaded_and_a_long_name_keeps_its_font_size():
    model = "emotional_exhaustion =~ x1 + x2; turnover ~ emotional_exhaustion"
    svg = BeautifulSoup(report.path_diagram(model, "A model.", ["turnover"]).data, "html.parser")
    assert [box.find_next("text").text for box in svg.select("rect[fill]")] == ["turnover"]
    assert not svg.select("g[font-size]")


def test_nonrecursive_model_raises_input_error():
    with pytest.raises(sg.InputError, match="cycle"):
        report.path_diagram("a ~ b; b ~ a", "A loop.")
