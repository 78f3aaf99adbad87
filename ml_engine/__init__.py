"""The models behind MindChart, as a plain library: no Django, Celery or database."""
