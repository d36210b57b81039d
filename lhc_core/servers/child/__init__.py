"""What runs in the server's own process. See `lhc_core.servers.spawn` for the other end."""
