"""Laws of discrete variables, and the questions that are asked of them."""
