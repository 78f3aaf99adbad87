"""The codebook editor."""

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.analysis.active import taught_codes
from clinic_app.chart.vocabulary.forms import CategoryNameForm, FactorForm
from clinic_app.core.submission import form_page, posted
from clinic_app.vocabulary import selectors, services
from clinic_app.vocabulary.models import CategoryName, SiteFactor
from ml_engine.codebook import FACTORS, Factor


@guard(Can.MANAGE_MODELS)
def editor(request: SignedInRequest) -> HttpResponse:
    synthetic, form = request.user.synthetic, CategoryNameForm(posted(request))

    def save() -> str:
        services.name_category(actor=request.user, **form.cleaned_data)
        return reverse("codebook_editor")

    factors, retired = selectors.all_factors(synthetic), selectors.retired_codes(synthetic)
    context = {
        "added": [each for code, each in factors.items() if code not in FACTORS and code not in retired],
        "taught": taught_codes(synthetic),
        "retired": [each for code, each in factors.items() if code in retired],
        "names": CategoryName.objects.filter(synthetic=synthetic).order_by("category", "key"),
    }
    return form_page(request, form, save, done="Name mapped.", template="vocabulary/editor.html", **context)


@guard(Can.MANAGE_MODELS)
def add_factor(request: SignedInRequest) -> HttpResponse:
    form, back = FactorForm(posted(request)), reverse("codebook_editor")

    def save() -> str:
        services.add_factor(
            actor=request.user, **{name: form.cleaned_data[name] for name in form.Meta.fields}
        )
        return back

    intro = "Clinicians can mark it at once. The reader finds it after about 20 labels and a retraining."
    page = {"title": "Add a factor", "intro": intro, "submit": "Add factor", "cancel": back}
    return form_page(request, form, save, done="Factor added.", template="forms/page.html", **page)


@guard(Can.MANAGE_MODELS)
def edit_factor(request: SignedInRequest, index: int) -> HttpResponse:
    row = get_object_or_404(SiteFactor, synthetic=request.user.synthetic, index=index)
    title, back = f"Edit “{row.label}”", reverse("codebook_editor")
    form = FactorForm(posted(request), instance=row)

    def save() -> str:
        services.edit_factor(actor=request.user, row=row, **form.edit)
        return back

    intro = "Stored findings will show the change too. For a new meaning, retire this factor and add another."
    return form_page(request, form, save, done="Factor saved.", title=title, intro=intro, cancel=back)


@guard(Can.MANAGE_MODELS)
def retire(request: SignedInRequest, index: int) -> HttpResponse:
    factor, back = factor_at(request, index), reverse("codebook_editor")

    def save() -> str:
        services.retire_factor(actor=request.user, code=factor.code)
        return back

    intro = (
        "It will no longer be offered, or found in any note that is read from now on, and nothing is shown in"
        " its place. Stored findings stay until their note is read again, and corrections always stay."
        " It keeps its place in exports, and you can restore it."
    )
    page = {"title": f"Retire “{factor.label}”?", "intro": intro, "submit": "Retire", "cancel": back}
    form = forms.Form(posted(request))
    return form_page(request, form, save, done="Factor retired.", template="forms/page.html", **page)


@guard(Can.MANAGE_MODELS)
@require_POST
def restore(request: SignedInRequest, index: int) -> HttpResponse:
    services.restore_factor(actor=request.user, code=factor_at(request, index).code)
    messages.success(request, "Factor restored.")
    return redirect("codebook_editor")


@guard(Can.MANAGE_MODELS)
@require_POST
def remove_name(request: SignedInRequest, name_id: int) -> HttpResponse:
    row = get_object_or_404(CategoryName, pk=name_id, synthetic=request.user.synthetic)
    services.remove_category_name(actor=request.user, row=row)
    messages.success(request, "Name removed.")
    return redirect("codebook_editor")


def factor_at(request: SignedInRequest, index: int) -> Factor:
    for factor in selectors.all_factors(request.user.synthetic).values():
        if factor.index == index:
            return factor
    raise Http404
