from django.db.models import QuerySet

from clinic_app.registry.models import Activation, ModelVersion


def versions(kind: str, synthetic: bool) -> QuerySet[ModelVersion]:
    """The site's own, the latest first."""
    return ModelVersion.objects.filter(kind=kind, synthetic=synthetic, is_shipped=False).order_by("-pk")


def history(kind: str, synthetic: bool) -> QuerySet[Activation]:
    changes = Activation.objects.filter(kind=kind, synthetic=synthetic)
    return changes.select_related("version").order_by("-number")


def active_version(kind: str, synthetic: bool) -> ModelVersion | None:
    """None while what ships with MindChart is in use. One indexed query, so ask each time."""
    latest = history(kind, synthetic).defer("version__figures", "version__card").first()
    return latest.version if latest else None
