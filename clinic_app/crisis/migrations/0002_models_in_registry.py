from typing import Any

from django.db import migrations, models

from clinic_app.registry import files
from clinic_app.registry.moving import keep_in_use, move_to_registry
from ml_engine.crisis.variants import VARIANTS


def move(apps: Any) -> None:
    for old in apps.get_model("crisis", "StoredModel").objects.order_by("pk"):
        # A missing or changed file keeps its recorded hash, so it is reported when it is next wanted.
        if old.file.storage.exists(old.file.name):
            with old.file.open("rb") as file:
                files.store(file.read())
        new = apps.get_model("registry", "ModelVersion").objects.create(
            kind="crisis",
            synthetic=old.synthetic,
            name=old.version,
            method=VARIANTS[old.variant].label,
            sha256=old.sha256,
            files={"model.json": old.sha256},
            data={"variant": old.variant},
            figures=old.figures,
            created_by_id=old.evaluation and old.evaluation.requested_by_id,
            created_at=old.created_at,
        )
        if old.evaluation:
            old.evaluation.trained.add(new)
        apps.get_model("crisis", "Evaluation").objects.filter(other=old).update(moved=new)
        apps.get_model("crisis", "CrisisList").objects.filter(model=old).update(moved=new)
        if apps.get_model("crisis", "Site").objects.filter(model=old).exists():
            keep_in_use(apps, new)


def to_version() -> models.ForeignKey:
    return models.ForeignKey("registry.modelversion", models.PROTECT, null=True, related_name="+")


class Migration(migrations.Migration):
    dependencies = [("crisis", "0001_initial"), ("registry", "0002_shipped_versions")]

    operations = [
        migrations.AddField("evaluation", "moved", to_version()),
        migrations.AddField("crisislist", "moved", to_version()),
        migrations.AddField(
            "evaluation", "trained", models.ManyToManyField("registry.modelversion", related_name="+")
        ),
        move_to_registry("crisis", move),
        migrations.RemoveField("site", "model"),
        migrations.RemoveField("evaluation", "other"),
        migrations.RemoveField("crisislist", "model"),
        migrations.RenameField("evaluation", "moved", "other"),
        migrations.RenameField("crisislist", "moved", "model"),
        migrations.DeleteModel("StoredModel"),
    ]
