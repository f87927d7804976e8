"""Values as a config writes them."""

import json


def toml_value(value: object) -> str:
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{toml_value(key)} = {toml_value(item)}" for key, item in value.items()) + " }"
        )
    # Numbers, flags, text and lists of them are written alike in JSON and TOML, but for the delete character.
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")
