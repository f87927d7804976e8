import pytest
from click.testing import CliRunner
from prefect import get_client
from prefect.blocks.system import Secret
from prefect.logging.handlers import APILogHandler

from storecast.cli import main
from storecast.deployments.server import any_server
from storecast.tasks import own_home
from tests.chain import Chain, weekly_sales
from tests.databases import PASSWORD
from tests.server import migrated


@pytest.mark.parametrize("warehouse", ["postgresql"], indirect=True)
def test_a_flow_reads_and_publishes_with_a_password_from_a_block(tmp_path, warehouse):
    url = warehouse.url.replace(PASSWORD, "${block:erp-password}")
    warehouse.put("sales", weekly_sales())
    chain = Chain.at(tmp_path, settings=f"[publish]\nurl = '{url}'", models=["naive"])
    chain.config.write_text(
        chain.config.read_text().replace('"sales.csv"', f"{{ url = '{url}', table = 'sales' }}")
    )
    assert "PREFECT_API_URL" in chain.run("check", status=2)
    migrated(own_home())
    with any_server():
        assert "Check its name" in chain.run("check", status=2)
        Secret(value=PASSWORD).save("erp-password")
        result = CliRunner().invoke(main, ["forecast", str(chain.config), "--workers", "1"])
        APILogHandler().flush()  # Logs are sent in batches.
        with get_client(sync_client=True) as client:
            shown = f"{client.read_logs()}{client.read_artifacts()}{client.read_flow_runs()}"
    assert result.exit_code == 0, result.output
    assert warehouse.sql("SELECT DISTINCT run FROM storecast_forecasts") == [(chain.target(),)]
    assert "Sent forecasts" in shown
    assert "s3cr" not in shown + result.output
