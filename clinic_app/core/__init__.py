"""What every app shares: editable records, refusals, forms and error pages."""
