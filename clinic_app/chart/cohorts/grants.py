"""The console's page for row-level export."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.models import User
from clinic_app.accounts.roles import Can
from clinic_app.accounts.selectors import users_known_to
from clinic_app.chart.cohorts.forms import GrantForm
from clinic_app.cohorts import services
from clinic_app.core.submission import form_page, posted


def researchers(request: SignedInRequest) -> QuerySet[User]:
    return users_known_to(request.user).filter(is_researcher=True).select_related("row_grant")


@guard(Can.ADMINISTER)
def overview(request: SignedInRequest) -> HttpResponse:
    return render(
        request, "cohorts/grants.html", {"researchers": researchers(request).prefetch_related("teams")}
    )


@guard(Can.ADMINISTER)
def grant(request: SignedInRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(researchers(request), pk=user_id)
    form = GrantForm(posted(request), instance=getattr(user, "row_grant", None))

    def save() -> str:
        services.grant_rows(actor=request.user, user=user, **form.cleaned_data)
        return reverse("row_grants")

    return form_page(
        request,
        form,
        save,
        done="Row-level export allowed.",
        title=f"Allow {user} to export rows",
        intro="Rows describe single patients. They have pseudonyms and shifted dates, but are not anonymous.",
        submit="Allow",
        cancel=reverse("row_grants"),
    )


@guard(Can.ADMINISTER)
@require_POST
def revoke(request: SignedInRequest, user_id: int) -> HttpResponse:
    services.revoke_rows(actor=request.user, user=get_object_or_404(researchers(request), pk=user_id))
    messages.success(request, "Row-level export revoked.")
    return redirect("row_grants")
