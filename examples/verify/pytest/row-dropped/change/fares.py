def fare(age, km):
    """In cents. Children pay half."""
    if km < 0:
        raise ValueError("distance cannot be negative")
    cents = 200 + 15 * km
    return cents // 2 if age < 15 else cents
