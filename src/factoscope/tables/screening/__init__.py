"""Tests on a table's numbers, for the rows and the columns that should not take part in an analysis."""
