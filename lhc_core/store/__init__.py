"""Runs and journal records, on disk and in memory."""
