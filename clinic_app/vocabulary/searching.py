"""Which factors were not looked for in a note, so that their absence is not taken for "not documented"."""

from collections import defaultdict
from datetime import datetime

from clinic_app.vocabulary.models import Retirement, TaughtFactor
from clinic_app.vocabulary.selectors import site_factors


class Unsought:
    def __init__(self, synthetic: bool) -> None:
        self.added = {factor.code for factor in site_factors(synthetic)}
        self.retirements = list(Retirement.objects.filter(synthetic=synthetic))
        self.taught = defaultdict(set)
        for each in TaughtFactor.objects.filter(code__in=self.added):
            self.taught[each.model_version].add(each.code)

    def __bool__(self) -> bool:
        return bool(self.added or self.retirements)

    def in_reading(self, model_version: str, read_at: datetime) -> set[str]:
        retired = {each.code for each in self.retirements if each.start <= read_at <= (each.end or read_at)}
        return retired | (self.added - self.taught[model_version])
