import pandas as pd
import pytest
from analyses import TWO_FACTOR_MODEL, parse_outputs, run_comparison
from cases import REFERENCE_DIRECTORY

from semgaps import analysis
from semgaps.analysis.sections.parameters import describe_disagreement
from semgaps.report import ParameterNames

IMPUTATION_TERMS = ["imputation", "Imputed", "pool", "D3", "sweep", "missing information"]


def render_method_sections(methods):
    dataset = analysis.read_dataset(REFERENCE_DIRECTORY / "mimic.csv", TWO_FACTOR_MODEL)
    comparison = run_comparison(dataset, TWO_FACTOR_MODEL, methods)
    outputs = [
        *analysis.render_estimates(comparison),
        *analysis.render_model_fit(comparison),
        *analysis.render_diagnostics(comparison),
    ]
    return parse_outputs(outputs).text


@pytest.mark.parametrize(
    ("methods", "present", "absent"),
    [
        (["rfiml"], ["RFIML"], [*IMPUTATION_TERMS, "Listwise", "NORM", "methods agree", "seed"]),
        (["norm"], ["Multiple imputation (NORM)", "D3"], ["sweep", "MCMC", "PMM", "RFIML"]),
        (["listwise", "pmm"], [*IMPUTATION_TERMS, "methods agree"], ["NORM", "round them"]),
    ],
)
def test_prose_mentions_only_the_methods_that_were_run(methods, present, absent):
    text = render_method_sections(methods)
    assert [term for term in present if term not in text] == []
    assert [term for term in absent if term in text] == []


def format_disagreement(**results):
    rows = [(method, "y ~ x", *result) for method, result in results.items()]
    estimates = pd.DataFrame(rows, columns=["method", "parameter", "est", "se"])
    names = ParameterNames(estimates.parameter)
    return parse_outputs([describe_disagreement(estimates, names)]).text.strip()


def test_disagreement_does_not_depend_on_a_method_outside_the_widest_pair():
    expected = (
        "The methods differ most on the path from x to y: RFIML gives 1.000 and PMM 0.700, which"
        " differ by 6.0 times the larger of their standard errors."
    )
    results = {"rfiml": (1.0, 0.01), "pmm": (0.7, 0.05)}
    assert format_disagreement(**results) == expected
    assert format_disagreement(**results, listwise=(1.0, 0.01), norm=(1.0, 0.01)) == expected


def test_disagreement_is_repeated_without_listwise_if_it_is_in_the_widest_pair():
    text = format_disagreement(listwise=(2.0, 0.2), rfiml=(1.0, 0.1), pmm=(1.005, 0.1))
    assert "Listwise gives 2.000 and RFIML 1.000, which differ by 5.0 times" in text
    assert text.endswith(
        "Without Listwise, they agree on every parameter to within 0.1 standard errors."
    )
