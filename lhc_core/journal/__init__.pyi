from .entry import Entry as Entry
from .entry import write_entry as write_entry
from .opening import open_entry as open_entry
