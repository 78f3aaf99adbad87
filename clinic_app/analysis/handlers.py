from clinic_app.analysis.active import active_reader
from clinic_app.analysis.reading import read_notes
from clinic_app.jobs.models import Lane
from clinic_app.jobs.registry import handles, preparations
from clinic_app.records.notes import READ_NOTE

handles(READ_NOTE)(read_notes)
preparations[Lane.NOTES].append(lambda: active_reader(synthetic=False))
