"""Worked solutions: their blocks, and the formats in which they are written."""
