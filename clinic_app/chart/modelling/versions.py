"""The registry: what is in use, each version beside it, activating and rolling back."""

from dataclasses import dataclass
from functools import partial

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.chart.modelling.acting import act
from clinic_app.chart.modelling.forms import ChangeForm
from clinic_app.chart.modelling.reports import ReaderChanges
from clinic_app.core.submission import form_page, posted
from clinic_app.registry.comparing import Comparison
from clinic_app.registry.models import Activation, Kind, ModelVersion
from clinic_app.registry.policies import Policy, policy_for
from clinic_app.registry.runs import runs_of
from clinic_app.registry.selectors import history, versions
from clinic_app.registry.services import activate, roll_back

A_PAGE, RUNS_SHOWN, CHANGES_SHOWN = 25, 6, 30


@dataclass(frozen=True)
class Shelf:
    """One kind of model, as a clinic has it."""

    kind: Kind
    policy: Policy
    standing: Activation | None
    latest: ModelVersion | None

    @classmethod
    def of(cls, kind: str, synthetic: bool) -> "Shelf":
        if kind not in Kind.values:
            raise Http404
        standing = history(kind, synthetic).select_related("made_by", "before__version").first()
        return cls(Kind(kind), policy_for(kind), standing, versions(kind, synthetic).first())

    @property
    def in_use(self) -> ModelVersion | None:
        return self.standing.version if self.standing else None

    @property
    def candidate(self) -> ModelVersion | None:
        """The latest version, if it has come since the last decision."""
        is_new = self.latest and (not self.standing or self.latest.created_at > self.standing.made_at)
        return self.latest if is_new else None


@guard(Can.MANAGE_MODELS)
def overview(request: SignedInRequest) -> HttpResponse:
    synthetic = request.user.synthetic
    context = {
        "shelves": [Shelf.of(kind, synthetic) for kind in Kind],
        "runs": runs_of(synthetic)[:RUNS_SHOWN],
    }
    return render(request, "modelling/overview.html", context)


@guard(Can.MANAGE_MODELS)
def of_kind(request: SignedInRequest, kind: str) -> HttpResponse:
    synthetic = request.user.synthetic
    own = versions(kind, synthetic).select_related("created_by")
    context = {
        "shelf": Shelf.of(kind, synthetic),
        "page": Paginator(own, A_PAGE).get_page(request.GET.get("page")),
        "changes": history(kind, synthetic).select_related("made_by")[:CHANGES_SHOWN],
    }
    return render(request, "modelling/kind.html", context)


@guard(Can.MANAGE_MODELS)
def compare(request: SignedInRequest, version_id: int) -> HttpResponse:
    own = ModelVersion.objects.filter(synthetic=request.user.synthetic, is_shipped=False)
    version, form = get_object_or_404(own, pk=version_id), ChangeForm(posted(request))

    def save() -> str:
        activate(actor=request.user, kind=version.kind, version=version, **form.cleaned_data)
        return reverse("model_kind", args=[version.kind])

    comparison = Comparison(version)
    return form_page(
        request,
        form,
        save,
        done=f"Version {version.name} is now in use.",
        template="modelling/version.html",
        version=version,
        comparison=comparison,
        data=[(name.replace("_", " "), value) for name, value in sorted(version.data.items())],
        reader=ReaderChanges(version, comparison.in_use) if version.kind == Kind.READER else None,
        runs=runs_of(version.synthetic).filter(kind=version.kind, finished_at=None),
    )


@guard(Can.MANAGE_MODELS)
@require_POST
def go_back(request: SignedInRequest, kind: str) -> HttpResponse:
    """To the version before or, with `built_in`, to what ships."""
    back = reverse("model_kind", args=[Shelf.of(kind, request.user.synthetic).kind])
    if not (form := ChangeForm(request.POST)).is_valid():
        return redirect(back)
    about = {"actor": request.user, "kind": kind, "seen": form.cleaned_data["seen"]}
    if "built_in" in request.POST:
        return act(request, partial(activate, **about, version=None), "The model in use is changed.", back)
    return act(request, partial(roll_back, **about), "Rolled back.", back)
