"""From the user's table to the moments that a method analyses. `pipeline` runs the steps in their order."""
