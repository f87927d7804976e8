"""One validated model of the TOML file."""

from storecast.config.file import Config, load_config, parse_config

__all__ = ["Config", "load_config", "parse_config"]
