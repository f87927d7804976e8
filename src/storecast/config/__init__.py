"""One validated model of the TOML file."""

from storecast.config.file import Config

__all__ = ["Config"]
