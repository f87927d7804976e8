"""`storecast templates`: the planner's three files, empty."""

from pathlib import Path

import click

from storecast.cli import options


@click.command("templates")
@options.config_argument
def templates_command(config: Path) -> None:
    """Write empty promotions, lifecycle and overrides workbooks beside the config."""
    settings = options.configured(config)

    from storecast.config.file import toml_value
    from storecast.ingest.load import load_dataset
    from storecast.starter.templates import headers, write_template

    dataset, lines = load_dataset(settings.data), []
    for name, header in headers(settings, dataset).items():
        named = getattr(settings.plan, name)
        path = Path(named) if named else config.parent / f"{name}.xlsx"
        if path.exists() or path.suffix != ".xlsx" or "://" in (named or ""):
            click.echo(f"Left the {name} as they are. Their columns may be: {', '.join(header)}")
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_template(path, header, dataset.hierarchy.table.columns)
            click.echo(f"Wrote {path}, with the columns {', '.join(header)}")
        if not named:
            lines.append(f"{name} = {toml_value(path.name)}")
    if lines:
        click.echo("\n".join([f"\nTo use them, add this to {config}:\n\n[plan]", *lines]))
