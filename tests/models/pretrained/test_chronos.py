"""With the real weights."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from storecast import InputError
from storecast.engine.staging import fit_key
from storecast.models.pretrained import chronos, weights
from storecast.models.pretrained.chronos import Chronos
from storecast.models.registry import build_model
from storecast.panel.dataset import Column
from storecast.settings import parse_config
from tests.extras import has_chronos
from tests.synthetic import forecast_tables, make_config, make_dataset, make_panel

needs_extra = pytest.mark.skipif(not has_chronos(), reason="run `make chronos`")


def predicted(dataset, **options):
    panel = make_panel(dataset)
    return Chronos(**options).predict(panel, panel.future).values.reshape(len(panel), -1)


@needs_extra
@pytest.mark.parametrize("text", [False, True])
def test_a_known_column_carries_its_effect_into_the_horizon(text):
    rng = np.random.default_rng(0)
    display = rng.integers(3, size=(2, 130))
    effects = np.array([100, 300, 50] if text else [100, 200, 300])
    sales = effects[display] * rng.lognormal(0, 0.03, display.shape)
    dataset = make_dataset("weekly", 1, sales=sales, known={"display": Column(np.float32(display), text)})
    seeing, blind = (np.abs(predicted(dataset, known=known) - sales[:, -6:]).mean() for known in (None, []))
    assert seeing < 0.6 * blind


@needs_extra
def test_the_median_is_that_of_the_makers_own_pipeline():
    from chronos import Chronos2Pipeline

    dataset = make_dataset("weekly", 1)
    dataset.sales[0, :40] = dataset.sales[1, 90:95] = np.nan
    panel, pipeline = make_panel(dataset), Chronos2Pipeline.from_pretrained(weights.locate(None, "main")[0])
    inputs = [
        {
            "target": past[start:],
            "past_covariates": {"promo": promo[start : panel.history]},
            "future_covariates": {"promo": promo[panel.history :]},
        }
        for past, promo, start in zip(panel.past, panel.known["promo"].values, (40, 0), strict=True)
    ]
    expected = np.array([each[0, pipeline.quantiles.index(0.5)] for each in pipeline.predict(inputs, 6)])
    np.testing.assert_allclose(predicted(dataset, metric="mae", precision="float32"), expected, rtol=1e-4)
    np.testing.assert_allclose(predicted(dataset, metric="mae"), expected, rtol=0.02)


@needs_extra
def test_a_column_that_first_changes_in_the_horizon_moves_nothing():
    dataset, launch = make_dataset("monthly", 1), np.zeros((2, 48), np.float32)
    launch[:, -3:] = 1
    found = predicted(replace(dataset, known=dataset.known | {"launch": Column(launch)}))
    np.testing.assert_array_equal(found, predicted(dataset))


@needs_extra
def test_a_slow_seller_gets_its_mean_or_its_median_as_the_metric_asks():
    sales = np.random.default_rng(0).poisson(0.3, (2, 300)).astype(float)
    dataset = make_dataset("daily", 1, sales=sales, known={})
    assert predicted(dataset, metric="rmse").mean() == pytest.approx(0.3, rel=0.3)
    assert predicted(dataset, metric="mae").mean() < 0.05


@needs_extra
def test_a_folder_beside_the_config_stands_for_the_hub_and_other_weights_get_another_key(tmp_path):
    hub, folder = weights.locate(None, "main")[0], tmp_path / "mine"
    folder.mkdir()
    (folder / "config.json").write_bytes((hub / "config.json").read_bytes())
    (folder / "model.safetensors").symlink_to(hub / "model.safetensors")
    tables = make_config().model_dump(include={"data", "forecast"}, exclude_unset=True)
    config = parse_config(tables | {"models": {"chronos": {"weights": "mine"}}}, tmp_path)
    dataset, key = make_dataset("monthly", 1), fit_key("panel", build_model(config, "chronos"))
    np.testing.assert_array_equal(predicted(dataset, weights=str(folder)), predicted(dataset))
    assert hub.name in repr(Chronos())

    (folder / "model.safetensors").unlink()
    (folder / "model.safetensors").write_bytes(b"cut short")
    assert fit_key("panel", build_model(config, "chronos")) != key
    damaged = make_config(["chronos"], tables={"models": {"chronos": {"weights": str(folder)}}})
    with pytest.raises(Exception, match="cannot load these weights"):
        forecast_tables(replace(dataset, known={}), damaged, tmp_path / "work")


@needs_extra
def test_missing_weights_are_refused_before_any_work(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"has no config\.json"):
        make_config(["chronos"], tables={"models": {"chronos": {"weights": str(tmp_path)}}})
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="cannot download revision 'absent'"):
        make_config(["chronos"], tables={"models": {"chronos": {"revision": "absent"}}})


def test_without_the_extra_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setattr(chronos, "_LIBRARIES", ("a-library-that-is-not-installed",))
    with pytest.raises(InputError, match=r"\.\[chronos\]"):
        make_config(["chronos"])


def test_the_default_models_load_neither_torch_nor_the_hubs_client():
    program = (
        "import sys, tempfile; from tests.synthetic import *\n"
        "with tempfile.TemporaryDirectory() as work:\n"
        "    forecast_tables(make_dataset('monthly'), make_config(['auto'], quantiles=[]), work)\n"
        "assert not {'torch', 'huggingface_hub'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@needs_extra
def test_the_price_is_read_only_when_it_is_named():
    priced = replace(make_dataset("monthly", 1), price="promo")
    np.testing.assert_array_equal(predicted(priced), predicted(priced, known=[]))
    assert (predicted(priced) != predicted(priced, known=["promo"])).any()


@needs_extra
def test_auto_takes_it_as_a_member_on_request(tmp_path):
    dataset = make_dataset("weekly", 1)
    as_of = dataset.periods.last_day(dataset.length - 6)
    plain, joined = (
        forecast_tables(dataset, config, tmp_path, as_of)["forecasts"]["forecast"].to_numpy()
        for config in (
            make_config(["auto"], 6, {"models": {"auto": {"pretrained": on}}}) for on in (False, True)
        )
    )
    assert not np.allclose(plain, joined, rtol=1e-3)
    assert joined == pytest.approx(dataset.sales[:, -6:].ravel(), rel=0.25)
    with pytest.raises(InputError, match="nowhere"):
        make_config(
            ["auto"], 6, {"models": {"auto": {"pretrained": True, "weights": str(tmp_path / "nowhere")}}}
        )
