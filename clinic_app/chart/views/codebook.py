from django.http import HttpResponse
from django.shortcuts import render

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.chart.presenters.ordering import in_reading_order
from clinic_app.vocabulary.selectors import can_be_retired, current_factors
from ml_engine.codebook import FACTORS, SYNDROMES


@guard(Can.USE_ACCOUNT)
def codebook(request: SignedInRequest) -> HttpResponse:
    factors = current_factors(request.user.synthetic)
    context = {
        "factors": in_reading_order(factors.values()),
        "added": factors.keys() - FACTORS.keys(),
        "retirable": {code for code, factor in factors.items() if can_be_retired(factor)},
        "syndromes": SYNDROMES.values(),
    }
    return render(request, "chart/codebook.html", context)
