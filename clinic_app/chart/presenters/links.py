from django.urls import reverse


class Links:
    """Addresses within one patient's record, without a `reverse` for each of a chart's thousands of marks."""

    def __init__(self, patient_id: int) -> None:
        self._note = reverse("note", args=[patient_id, 0]).removesuffix("0/")
        self._visit = reverse("visit", args=[patient_id, 0]).removesuffix("0/")

    def note(self, note_id: int, code: str = "") -> str:
        return f"{self._note}{note_id}/#{code}".removesuffix("#")

    def visit(self, visit_id: int) -> str:
        return f"{self._visit}{visit_id}/"
