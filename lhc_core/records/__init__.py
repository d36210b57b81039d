"""Locks and retractions: the records that are copied into run folders."""
