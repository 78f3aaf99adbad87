from django.http import HttpResponse
from django.shortcuts import render

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.chart.presenters.ordering import FACTORS_IN_ORDER
from ml_engine.codebook import SYNDROMES


@guard(Can.USE_ACCOUNT)
def codebook(request: SignedInRequest) -> HttpResponse:
    return render(
        request, "chart/codebook.html", {"factors": FACTORS_IN_ORDER, "syndromes": SYNDROMES.values()}
    )
