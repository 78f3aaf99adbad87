"""The demo clinic: invented patients whose visits and notes follow a hidden course of illness.

For each patient, `people` draws the person, `course` the illness, `care` the time with each team and
`contacts` the appointments. `state` says how the patient was at a contact, `author` what the note says
about it and `styles` how the note is laid out. Every name, diagnosis and wording is in `data/`.
"""

from ml_engine.synthetic.banks import TEAMS
from ml_engine.synthetic.clinic import generate_patients
from ml_engine.synthetic.records import Diagnosis, Note, Period, SyntheticPatient, Visit

__all__ = ["TEAMS", "Diagnosis", "Note", "Period", "SyntheticPatient", "Visit", "generate_patients"]
