"""The colours and axis labels that every plot shares."""

import re
from functools import cache

from astropy import units

from dustgas_app.physics.quantities import PIXEL_QUANTITIES, POPULATION_QUANTITIES, Quantity

# Okabe and Ito's palette, which survives each common kind of colour blindness.
HB = "#0072B2"
CHI2 = "#D55E00"
TRUTH = "#1A1A1A"
MEASURED = "#4D5966"
GUIDE = "#9AA5B1"
HIGHLIGHT = "#FFD92F"
TREND = "#003B5C"  # HB's own colour, dark enough to be seen over its points
OTHERS = ("#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#6A3D9A")  # pins, chains and other fits

SEQUENTIAL = ("#0B0405", "#382A54", "#395D9C", "#3497A9", "#60CEAC", "#DEF5E5")
DIVERGING = ("#053061", "#4393C3", "#F7F7F7", "#D6604D", "#67001F")

_QUANTITIES = PIXEL_QUANTITIES | POPULATION_QUANTITIES


@cache
def unit_text(unit: str) -> str:
    """Such as "K km s⁻¹", from a unit as astropy parses it."""
    if unit in ("", "dex"):
        return unit
    return units.Unit(unit).to_string("unicode").replace("M⊙", "M☉").replace("L⊙", "L☉")


def symbol(name: str) -> str:
    """A quantity's symbol. A canvas has no subscripts, so S_IR is written S(IR)."""
    if name not in _QUANTITIES:
        return name.replace("_", " ")
    return re.sub(r"_([A-Za-z]+)", r"(\1)", _QUANTITIES[name].symbol).replace("(d)", "(dust)")


def unit(name: str, *, difference: bool = False) -> str:
    """The unit of a quantity, or of a difference or uncertainty in it."""
    quantity = _QUANTITIES.get(name, Quantity(name))
    return "dex" if difference and quantity.logarithm else unit_text(quantity.unit)


def with_unit(text: str, unit: str) -> str:
    return f"{text} [{unit}]" if unit else text


def label(name: str) -> str:
    return with_unit(symbol(name), unit(name))


def band_label(name: str) -> str:
    return name.replace("_", " ")
