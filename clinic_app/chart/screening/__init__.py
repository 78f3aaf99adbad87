"""Staff pages of the adaptive psychosis questionnaire."""
