"""Errors, paths, hashes, text and file reading, for every layer."""
