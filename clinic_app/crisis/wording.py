"""How an estimate is put, on every page and in every export."""

CAUTION = "An estimate to guide review, not a clinician's assessment. Being off the list does not mean safe."


def chance_in_words(probability: float) -> str:
    """Never "0 in 100": nobody's chance is nil."""
    if probability < 0.0095:
        return f"about {max(1, round(probability * 1000))} in 1,000"
    return f"about {min(99, round(probability * 100))} in 100"
