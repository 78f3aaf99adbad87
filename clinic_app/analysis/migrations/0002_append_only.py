from django.db import migrations

from clinic_app.core.append_only import append_only


class Migration(migrations.Migration):
    dependencies = [("analysis", "0001_initial")]
    operations = [append_only("analysis_correction")]
