import numpy as np
import pandas as pd
import pytest
from analyses import TWO_FACTOR_MODEL, parse_outputs, run_comparison, save_and_read
from cases import REFERENCE_DIRECTORY, load_case, load_data

import semgaps as sg
from semgaps.analysis import (
    SEM_METHODS,
    SkippedSimulation,
    compare_methods,
    create_fitter,
    fit_by_method,
    read_dataset,
    render_estimates,
    render_missing_values,
    select_methods,
    simulate_methods,
)
from semgaps.analysis.comparison import create_generator


@pytest.mark.slow
def test_rfiml_on_bfi_matches_lavaan():
    case = load_case("bfi_fiml_mlr")
    dataset = read_dataset(REFERENCE_DIRECTORY / case["data"], case["model"])
    comparison = run_comparison(dataset, case["model"], ["rfiml"])
    actual = comparison.estimates.query("free").set_index("parameter")
    expected = pd.DataFrame(case["parameters"])
    expected.index = [
        f"{row.lhs} ~ 1" if row.op == "~1" else f"{row.lhs} {row.op} {row.rhs}"
        for row in expected.itertuples()
    ]
    assert set(actual.index) == set(expected.index)
    columns = ["est", "se", "std_all"]
    np.testing.assert_allclose(actual.loc[expected.index, columns], expected[columns], atol=1e-4)
    measures = comparison.fits["rfiml"].measures
    assert {name: measures[name] for name in case["fit"]} == pytest.approx(case["fit"], rel=1e-5)
    assert measures["n"] == 2800


def test_auxiliaries_affect_fiml_and_imputation_but_not_listwise():
    model = "f1 =~ x1 + x2 + x3\nf2 =~ x4 + x5 + x6"

    def compute_estimates(auxiliary):
        dataset = read_dataset(REFERENCE_DIRECTORY / "paper2_incomplete.csv", model, auxiliary)
        estimates = run_comparison(dataset, model, ["listwise", "rfiml", "norm"]).estimates
        return estimates.set_index(["method", "parameter"]).est

    restrictive = compute_estimates([])
    inclusive = compute_estimates(["a1, a2"])
    assert inclusive.index.equals(restrictive.index)  # The auxiliaries' parameters are omitted.
    assert inclusive["listwise"].equals(restrictive["listwise"])
    assert not np.allclose(inclusive["norm"], restrictive["norm"])
    expected = pd.DataFrame(load_case("lavaan_models")["auxiliary"]["parameters"])
    loadings = expected.query("op == '=~'")
    names = loadings.lhs + " =~ " + loadings.rhs
    np.testing.assert_allclose(inclusive["rfiml"][names], loadings.est, atol=1e-4)


def test_incomplete_covariate_drops_no_rows_and_adds_no_parameters():
    model = "x4 ~ x1 + x2 + age"
    dataset = read_dataset(REFERENCE_DIRECTORY / "mimic.csv", model)
    comparison = run_comparison(dataset, model, ["rfiml", "norm"])
    assert dataset.data.x1.isna().any()
    assert comparison.fits["rfiml"].dropped == 0
    expected = {"x4 ~ x1", "x4 ~ x2", "x4 ~ age", "x4 ~~ x4", "x4 ~ 1"}
    assert set(comparison.estimates.parameter) == expected


def test_imputations_do_not_depend_on_other_methods():
    dataset = read_dataset(REFERENCE_DIRECTORY / "mimic.csv", TWO_FACTOR_MODEL)
    single = run_comparison(dataset, TWO_FACTOR_MODEL, ["pmm"])
    combined = run_comparison(dataset, TWO_FACTOR_MODEL, ["norm", "pmm"])
    np.testing.assert_array_equal(single.imputed_values["pmm"], combined.imputed_values["pmm"])


@pytest.mark.slow
def test_results_equal_sequential_calls_for_any_number_of_threads():
    dataset = read_dataset(REFERENCE_DIRECTORY / "mimic.csv", TWO_FACTOR_MODEL)
    fitter = create_fitter(TWO_FACTOR_MODEL, dataset, pls=False, resample_count=2)
    expected = {
        method: fit_by_method(
            method, dataset.data, create_generator(1, method), fitter=fitter, imputation_count=2
        )[0]
        for method in SEM_METHODS
    }
    for jobs in (1, 7):
        fits = compare_methods(
            dataset, fitter, SEM_METHODS, imputation_count=2, seed=1, jobs=jobs
        ).fits
        assert list(fits) == list(SEM_METHODS)
        for method, fit in fits.items():
            assert fit.parameters.equals(expected[method].parameters)


def test_traces_are_the_first_chains_of_the_reported_imputations():
    dataset = read_dataset(REFERENCE_DIRECTORY / "mimic.csv", TWO_FACTOR_MODEL)
    comparison = run_comparison(dataset, TWO_FACTOR_MODEL, ["norm", "pmm"], imputation_count=4)
    assert list(comparison.traces) == ["pmm"]
    last_sweep = comparison.traces["pmm"].query("variable == 'x1' and sweep == 20")
    imputations = comparison.restore_data("pmm")
    expected = [imputed.x1[dataset.data.x1.isna()].mean() for imputed in imputations[:3]]
    assert last_sweep["mean"].tolist() == pytest.approx(expected)


def test_unidentified_model_is_rejected_before_fitting(tmp_path):
    dataset = save_and_read(load_data("mimic.csv"), tmp_path, "f =~ x1 + x2")
    with pytest.raises(sg.InputError, match="identified"):
        create_fitter("f =~ x1 + x2", dataset, pls=False, resample_count=2)


def test_single_imputation_is_rejected_for_sem():
    with pytest.raises(sg.InputError, match="method='mean' is not valid"):
        select_methods(["mean"], pls=False)


def test_pair_that_is_never_observed_together_has_no_estimate_and_is_named(tmp_path):
    data = sg.generate(sg.Population("a ~~ 0.6*c; b ~~ 0.6*c; a ~~ 0*b"), 400, seed=1)
    is_first_half = data.index < 200
    data = data.assign(a=data.a.mask(is_first_half), b=data.b.mask(~is_first_half))
    model = "a ~~ b + c; b ~~ c"
    dataset = save_and_read(data, tmp_path, model)
    comparison = run_comparison(dataset, model, ["rfiml", "norm", "pmm"])
    assert comparison.estimates.query("parameter == 'a ~~ b'").est.count() == 0
    text = parse_outputs(render_estimates(comparison)).text
    cause = "These variables are never observed in the same row: 'a' and 'b'."
    assert cause in parse_outputs(render_missing_values(dataset)).text
    for name in ("RFIML", "NORM", "PMM"):
        assert f"{name} has no estimate of the covariance of a and b." in text
    estimates = comparison.estimates.query("parameter == 'a ~~ c'").est.tolist()
    assert estimates == pytest.approx([0.6] * 3, abs=0.15)
    simulation = simulate_methods(
        dataset, comparison.fitter, ["rfiml"], replication_count=2, imputation_count=2, seed=1
    )
    assert isinstance(simulation, SkippedSimulation)
