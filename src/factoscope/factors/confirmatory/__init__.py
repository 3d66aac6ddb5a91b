"""Confirmatory factor analysis: a stated structure, its estimates and tests, in one group or several."""
