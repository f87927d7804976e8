"""What column names suggest. They only choose among columns that the values or the config allow."""

import re
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Guess:
    value: object
    """None where the file does not tell."""
    reason: str


class Role:
    def __init__(self, words: str) -> None:
        """`words` are patterns separated by spaces, the likeliest first. A leading .* admits German compounds."""
        self.words = words.split()

    def rank(self, name: str) -> int:
        """The position of the first word that is in a name such as Weekly_Sales or storeId; past the end if none."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[\W_]+", " ", name).lower()
        hits = [
            bool(re.search(rf"\b{word}(s|e|id|no|nr|nummer|code|name)?\b", spaced)) for word in self.words
        ]
        return [*hits, True].index(True)

    def __contains__(self, name: str) -> bool:
        return self.rank(name) < len(self.words)


DATE = Role("date .*datum fecha day tag jour week woche kw semaine month monat mois period time timestamp ds")
YEAR = Role("year yr jahr ann[eé]e año")
MONTH = Role("month monat mois mes")
WEEK = Role("week.?(num|number)? wk woche kw semaine semana")
DAY = Role("day tag jour d[ií]a")
PRICE = Role(".*price .*preis prix precio")
NO_PRICE = Role("cost total purchase einkauf.* gesamt.* achat")
TARGET = Role(
    ".*quantity .*qty units .*menge anzahl stück quantit[eé] qt[eé] sales sold demand volume .*absatz .*umsatz ventas "
    "ventes orders revenue takings turnover ca amount .*betrag montant actual y"
)
STORE = Role("store shop branch outlet site location filial markt standort tienda magasin warehouse agency")
PRODUCT = Role(
    "sku item product article artikel produkt produit stock.?code ean upc gtin "
    "brand department dept category warengruppe rayon series"
)
NO_TARGET = Role(
    ".*price .*preis prix id no(?!.of) nr code number$ num$ index row (sales?|row|order)id year jahr customer kunden "
    "clients temp temperatur.* t.?m(in|ax) rain.* precip.* snow.* wind wind.?speed humid.* sunshine weather wetter"
)
NO_KEY = Role(
    "price cost customer discount margin profit tax total promo holiday open year invoice receipt order transaction "
    ".*preis kunden rabatt bon beleg rechnung prix clients ticket facture"
)


def likely_store(keys: Sequence[str]) -> str | None:
    """The key that is named like a store; else the first of several, unless it is named like a product."""
    others = [key for key in keys if key not in PRODUCT]
    named = [key for key in others if key in STORE]
    return named[0] if named else keys[0] if len(keys) > 1 and keys[0] in others else None
