"""Parameters in words."""

import pytest

from semgaps import report

PARAMETERS = ["f1 =~ x2", "f2 =~ x4", "f2 ~ f1", "f1 ~ 1"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("f1 =~ x2", "Loading of x2 on f1"),
        ("f1 <~ x2", "Weight of x2 in f1"),
        ("f2 ~ f1", "Path from f1 to f2"),
        ("f1 ~~ f1", "Variance of f1"),
        ("f2 ~~ f2", "Residual variance of f2"),
        ("x1 ~~ x1", "Residual variance of x1"),  # a marker
        ("x2 ~~ x4", "Residual covariance of x2 and x4"),
        ("f1 ~ 1", "Mean of f1"),
        ("x2 ~ 1", "Intercept of x2"),
        ("f2 ~ f1 [Grant White]", "Path from f1 to f2, group Grant White"),
        ("ab := a*b", "ab, defined as a*b"),
        ("Factor variance", "Factor variance"),
    ],
)
def test_parameter_is_named_by_its_role_in_the_model(name, expected):
    assert report.describe_parameter(name, PARAMETERS) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("f2 ~ f1", "the path from f1 to f2"),
        ("f2 ~~ f2 [Grant White]", "the residual variance of f2 in group Grant White"),
        ("ab := a*b", "ab (defined as a*b)"),
        ("Factor variance", "Factor variance"),
    ],
)
def test_phrase_fits_within_a_sentence(name, expected):
    assert report.ParameterNames(PARAMETERS).format_phrase(name) == expected


def test_variable_that_covaries_with_a_factor_is_no_marker():
    parameters = ["f =~ x2", "f ~~ age", "age ~~ age", "x1 ~~ x1"]
    labels = [report.describe_parameter(name, parameters) for name in parameters[1:]]
    assert labels == ["Covariance of f and age", "Variance of age", "Residual variance of x1"]


def test_complete_model_has_no_unlisted_marker():
    names = report.ParameterNames(["f =~ x1", "f =~ x2", "age ~~ income"])
    assert names.format_label("age ~~ income") == "Covariance of age and income"


def test_model_without_directed_relations_has_no_residuals():
    assert report.describe_parameter("x ~~ y", ["x ~~ x", "x ~~ y"]) == "Covariance of x and y"


def test_label_names_a_level_of_the_parameter_factor():
    assert report.label("f2 ~ f1", "parameter") == "Path from f1 to f2"
