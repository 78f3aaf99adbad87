"""Analyses of a cohort's rows. Each returns a Report from which small counts have been removed."""
