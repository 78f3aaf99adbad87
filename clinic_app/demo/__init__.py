"""The synthetic clinic that a first start loads."""
