"""What it costs to send a parcel."""

import json
from importlib.resources import files


def price(zone: str, kilograms: int) -> int:
    """In cents."""
    rates = json.loads(files(__name__).joinpath("rates.json").read_text())
    return rates[zone]["base"] + rates[zone]["per_kilogram"] * kilograms
