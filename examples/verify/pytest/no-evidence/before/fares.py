def fare(age, km):
    """In cents. Children pay half."""
    cents = 200 + 15 * km
    return cents // 2 if age < 16 else cents
