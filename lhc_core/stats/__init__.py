"""Pure functions on numbers and frames. Nothing here reads or writes a file."""
