"""A patient as FHIR R4."""
