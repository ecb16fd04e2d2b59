def postage(grams: int, express: bool = False) -> int:
    """In cents."""
    if grams <= 0:
        raise ValueError("a parcel must weigh something")
    cents = 300 if grams <= 500 else 600
    return cents * 2 if express else cents
