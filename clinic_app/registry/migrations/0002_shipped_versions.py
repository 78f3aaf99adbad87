from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("registry", "0001_initial")]

    operations = [
        migrations.AddField(
            "modelversion",
            "is_shipped",
            models.BooleanField(default=False, help_text="Kept for the records that it produced."),
        ),
        migrations.AddConstraint(
            "modelversion",
            models.UniqueConstraint(
                fields=["kind", "synthetic", "sha256"],
                condition=models.Q(is_shipped=True),
                name="shipped_once",
            ),
        ),
    ]
