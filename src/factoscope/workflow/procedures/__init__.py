"""One file a method: which columns it takes, and what its options become. See `Procedure`."""
