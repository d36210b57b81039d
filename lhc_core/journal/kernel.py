"""The kernel that `lhc run` starts: this environment's own, and gone as soon as its parent is.

ipykernel watches its parent too, but misses one that dies during start-up.
"""

import os
import threading
import time

HANDOVER = "LHC_ENTRY"  # the folder of the entry that `lhc run` has opened for this kernel, and will seal


def _watch(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_watch, args=(int(os.environ["JPY_PARENT_PID"]),), daemon=True).start()

    from ipykernel.kernelapp import launch_new_instance

    launch_new_instance()
