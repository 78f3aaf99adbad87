from clinic_app.analysis.reading import active_reader, read_notes
from clinic_app.jobs.models import Lane
from clinic_app.jobs.registry import handles, preparations
from clinic_app.records.notes import READ_NOTE

handles(READ_NOTE)(read_notes)
preparations[Lane.NOTES].append(active_reader)
