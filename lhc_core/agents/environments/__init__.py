"""The built-in environments: for each domain, its families of tasks."""

from lhc_core.agents.environment import Environment
from lhc_core.agents.environments.code import Repair
from lhc_core.agents.environments.database import Ledger, Orders, Staff
from lhc_core.agents.environments.documents import Extract, Reconcile, Transform
from lhc_core.agents.environments.embodied import Cubes
from lhc_core.agents.environments.shell import Service, Trail, Vault
from lhc_core.agents.environments.web import Research, Shopping

BUILT_IN: dict[str, tuple[type[Environment], ...]] = {
    "db": (Staff, Orders, Ledger),
    "os": (Vault, Trail, Service),
    "web": (Shopping, Research),
    "embodied": (Cubes,),
    "code": (Repair,),
    "documents": (Extract, Reconcile, Transform),
}
