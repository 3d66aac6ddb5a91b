"""Text as it is written on an exercise sheet, read without ever being run."""
