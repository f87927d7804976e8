"""What column names suggest. `storecast init` uses them only to choose among columns that the values allow."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Guess:
    value: object
    """None where the file does not tell."""
    reason: str


class Role:
    def __init__(self, words: str) -> None:
        """`words` are separated by spaces, the likeliest first."""
        self.words = words.split()

    def rank(self, name: str) -> int:
        """The position of the first word that is in a name such as Weekly_Sales or storeId; past the end if none."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower()
        hits = [bool(re.search(rf"\b{word}(s|id|no|nr|code)?\b", spaced)) for word in self.words]
        return [*hits, True].index(True)

    def __contains__(self, name: str) -> bool:
        return self.rank(name) < len(self.words)


DATE = Role("date datum fecha day week month period time timestamp ds")
TARGET = Role(
    "quantity qty units menge sales sold demand volume absatz umsatz ventas ventes revenue turnover amount y"
)
STORE = Role("store shop branch outlet site location filiale tienda magasin warehouse agency")
PRODUCT = Role(
    "sku item product article artikel stock.?code ean upc gtin brand department dept category series"
)
NO_TARGET = Role("price id no code year")
NO_KEY = Role(
    "price cost customer discount margin profit tax total promo holiday open year invoice receipt order transaction"
)
