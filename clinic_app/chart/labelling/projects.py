"""Projects: starting one, following it, and freezing a test set."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_GET

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.analysis.concepts import words_for
from clinic_app.annotation import projects
from clinic_app.annotation.agreement import agreements_in
from clinic_app.annotation.datasets import frozen_project
from clinic_app.annotation.models import Item, Project, Sheet
from clinic_app.annotation.scope import items_visible_to, projects_known_to
from clinic_app.annotation.selectors import next_item, progress_by_project, waiting_for
from clinic_app.chart.labelling.forms import HandOverForm, ProjectForm, TestSetForm
from clinic_app.core.submission import form_page, posted
from ml_engine.reader.labels import parts_of

NOTES_A_PAGE = 25


def project_in_scope(request: SignedInRequest, project_id: int) -> Project:
    return get_object_or_404(projects_known_to(request.user), pk=project_id)


def url_of(project: Project) -> str:
    return reverse("labelling_project", args=[project.pk])


@guard(Can.LABEL)
@require_GET
def overview(request: SignedInRequest) -> HttpResponse:
    known = list(projects_known_to(request.user).order_by("-pk"))
    progress = progress_by_project(known)
    waiting = dict(waiting_for(request.user).order_by().values_list("project").annotate(Count("pk")))
    context = {
        "rows": [(each, progress[each.pk], waiting.get(each.pk, 0)) for each in known],
        "test_set": frozen_project(request.user.synthetic),
    }
    return render(request, "labelling/projects.html", context)


@guard(Can.LABEL)
@require_GET
def project(request: SignedInRequest, project_id: int) -> HttpResponse:
    actor, shown = request.user, project_in_scope(request, project_id)
    sheets = Sheet.objects.filter(is_handed_on=False).select_related("labeller").defer("spans")
    items = items_visible_to(actor).filter(project=shown).prefetch_related(Prefetch("sheets", sheets))
    context = {
        "project": shown,
        "progress": progress_by_project([shown])[shown.pk],
        "waiting": waiting_for(actor).filter(project=shown).count(),
        "disputed": items.filter(state=Item.State.DISPUTED).count(),
        "is_begun": projects.is_begun(shown),
        "page": Paginator(items.order_by("pk"), NOTES_A_PAGE).get_page(request.GET.get("page")),
        "agreements": [
            (each, sorted((words_for(*parts_of(label)), table) for label, table in each.by_label.items()))
            for each in (agreements_in(actor, shown) if shown.is_double else [])
        ],
    }
    return render(request, "labelling/project.html", context)


@guard(Can.LABEL)
@require_GET
def next_note(request: SignedInRequest, project_id: int) -> HttpResponse:
    shown, after = project_in_scope(request, project_id), request.GET.get("after", "")
    after_id = int(after) if after.isdecimal() and len(after) < 19 else 0
    if item := next_item(request.user, shown, after=after_id, disputed="disputed" in request.GET):
        return redirect("labelled_note", item.pk)
    messages.success(request, "No other note is waiting for you in this project.")
    return redirect(url_of(shown))


@guard(Can.LABEL)
def start(request: SignedInRequest) -> HttpResponse:
    form = ProjectForm(posted(request), actor=request.user, initial={"size": 30})
    intro = "Notes are drawn at random and labelled whole. Once settled, they teach the next reader."
    return drawing_page(request, form, title="New labelling project", intro=intro)


@guard(Can.LABEL)
def draw_test_set(request: SignedInRequest) -> HttpResponse:
    draft = Project(purpose=Project.Purpose.TEST, name=f"Test set, {timezone.localdate():%B %Y}")
    intro = (
        "A random sample of notes, labelled without sight of any model's findings and then frozen."
        " Nothing of its patients will ever train a model. Draw it before the first training,"
        " since patients who have been trained on cannot be drawn."
    )
    form = TestSetForm(posted(request), actor=request.user, instance=draft)
    return drawing_page(request, form, title="Draw a test set", intro=intro)


def drawing_page(request: SignedInRequest, form: TestSetForm, **context: str) -> HttpResponse:
    def save() -> str:
        size, labellers = form.cleaned_data["size"], list(form.cleaned_data["labellers"])
        drawn = projects.start_project(
            actor=request.user, project=form.instance, labellers=labellers, size=size
        )
        if (count := drawn.items.count()) < size:
            messages.success(request, f"Only {count} of the {size} notes could be drawn.")
        return url_of(drawn)

    cancel = reverse("labelling_projects")
    return form_page(
        request, form, save, done="The notes are drawn.", submit="Draw the notes", cancel=cancel, **context
    )


@guard(Can.LABEL)
def hand_over(request: SignedInRequest, project_id: int) -> HttpResponse:
    def save() -> str:
        projects.hand_over(actor=request.user, project=shown, **form.cleaned_data)
        return url_of(shown)

    shown = project_in_scope(request, project_id)
    form = HandOverForm(posted(request), actor=request.user, project=shown)
    intro = "Unfinished notes go to a colleague, who starts them afresh and never gets the same note twice."
    return form_page(
        request,
        form,
        save,
        done="Handed over.",
        title="Hand over notes",
        intro=intro,
        submit="Hand over",
        cancel=url_of(shown),
    )


@guard(Can.LABEL)
def freeze(request: SignedInRequest, project_id: int) -> HttpResponse:
    def save() -> str:
        projects.freeze(actor=request.user, project=shown)
        return url_of(shown)

    shown = project_in_scope(request, project_id)
    progress = progress_by_project([shown])[shown.pk]
    intro = (
        f"{progress.states[Item.State.SETTLED]} of its {progress.notes} notes are settled. Those become the"
        " test set on which models are measured here, and their labels can never be changed."
    )
    return form_page(
        request,
        forms.Form(posted(request)),
        save,
        done="The test set is frozen.",
        title=f"Freeze {shown}",
        intro=intro,
        submit="Freeze",
        cancel=url_of(shown),
    )


@guard(Can.LABEL)
def discard(request: SignedInRequest, project_id: int) -> HttpResponse:
    def save() -> str:
        projects.discard(actor=request.user, project=shown)
        return reverse("labelling_projects")

    shown, intro = project_in_scope(request, project_id), "Its notes can then be drawn again."
    return form_page(
        request,
        forms.Form(posted(request)),
        save,
        done="Discarded.",
        title=f"Discard {shown}",
        intro=intro,
        submit="Discard",
        cancel=url_of(shown),
    )
