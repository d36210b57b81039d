"""The client that talks to model servers, and the servers that we start ourselves."""
