"""PCA and its siblings, on one base. Each loads alone, so that a command waits only for its own."""
