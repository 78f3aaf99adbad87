"""The adaptive psychosis questionnaire."""
