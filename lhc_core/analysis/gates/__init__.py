"""Decision plans: what follows from a result, by rules that were written down before it."""
