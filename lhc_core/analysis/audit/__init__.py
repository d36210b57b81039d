"""The checks that say whether a result can be believed."""
