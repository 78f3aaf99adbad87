"""Patients, their time with teams, visits, notes and diagnoses."""
