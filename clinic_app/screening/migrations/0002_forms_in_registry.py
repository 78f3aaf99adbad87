import json
from typing import Any

from django.db import migrations, models

from clinic_app.registry import files
from clinic_app.registry.moving import keep_in_use, move_to_registry


def move(apps: Any) -> None:
    for old in apps.get_model("screening", "FormsEdition").objects.order_by("pk"):
        card, sha256 = json.loads(old.text)["card"], files.store(old.text.encode())
        new = apps.get_model("registry", "ModelVersion").objects.create(
            kind="screener",
            synthetic=old.synthetic,
            name=old.version,
            method=f"Adaptive forms, {card['method']}",
            sha256=sha256,
            files={"forms.json": sha256},
            data={"source": card["source"], "item_bank": card["bank_version"], **card["people"]},
            card="\n\n".join(card["limits"]),
            is_shipped=old.added_by_id is None,
            created_by_id=old.added_by_id,
            created_at=old.added_at,
        )
        for name in ("Questionnaire", "Refit"):
            apps.get_model("screening", name).objects.filter(forms=old).update(moved=new)
        if apps.get_model("screening", "Setup").objects.filter(forms=old).exists():
            keep_in_use(apps, new)


def to_version(db_index: bool) -> models.ForeignKey:
    return models.ForeignKey(
        "registry.modelversion", models.PROTECT, null=True, related_name="+", db_index=db_index
    )


class Migration(migrations.Migration):
    dependencies = [("screening", "0001_initial"), ("registry", "0002_shipped_versions")]

    operations = [
        migrations.AddField("questionnaire", "moved", to_version(db_index=False)),
        migrations.AddField("refit", "moved", to_version(db_index=True)),
        move_to_registry("screener", move),
        migrations.RemoveField("setup", "forms"),
        migrations.RemoveField("questionnaire", "forms"),
        migrations.RemoveField("refit", "forms"),
        migrations.RenameField("questionnaire", "moved", "forms"),
        migrations.RenameField("refit", "moved", "forms"),
        migrations.DeleteModel("FormsEdition"),
    ]
