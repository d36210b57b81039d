"""What runs in the server's own process. See `lhc_core.models.local.spawn` for the other end."""
