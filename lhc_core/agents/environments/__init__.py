"""The built-in environments: for each domain, its families of tasks."""

from lhc_core.agents.environment import Environment
from lhc_core.agents.environments.claims import Claims
from lhc_core.agents.environments.code import Repair
from lhc_core.agents.environments.database import Ledger, Orders, Staff
from lhc_core.agents.environments.desk import DESKS
from lhc_core.agents.environments.documents import Extract, Reconcile, Transform
from lhc_core.agents.environments.embodied import Cubes
from lhc_core.agents.environments.modules import Modules
from lhc_core.agents.environments.shell import Service, Trail, Vault
from lhc_core.agents.environments.web import Research, Shopping

# A family is never added to one of these lists: a study that names the domain would get other tasks.
BUILT_IN: dict[str, tuple[type[Environment], ...]] = {
    "db": (Staff, Orders, Ledger),
    "os": (Vault, Trail, Service),
    "web": (Shopping, Research),
    "embodied": (Cubes,),
    "code": (Repair,),
    "documents": (Extract, Reconcile, Transform),
}
LONG: tuple[type[Environment], ...] = (*DESKS, Modules, Claims)
FAMILIES = {f"{family.domain}/{family.family}": family for group in (*BUILT_IN.values(), LONG) for family in group}
NAMED = {**BUILT_IN, "desk": DESKS, **{name: (family,) for name, family in FAMILIES.items()}}  # what a study can name
