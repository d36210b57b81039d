"""Talks to model servers. Nothing else does."""

from lhc_core.client.chat import Client, api_key, sampling, with_prefix
from lhc_core.client.faults import ServerDied, Stopped
from lhc_core.client.replies import Reply

__all__ = ["Client", "Reply", "ServerDied", "Stopped", "api_key", "sampling", "with_prefix"]
