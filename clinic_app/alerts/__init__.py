"""Alerts on documented suicidality, self-injury or homicidal ideation, and follow-up actions."""
