"""Turning tables, documents, FHIR and OMOP into rows of one shape."""
