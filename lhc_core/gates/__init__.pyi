from .chances import chance_of_passing as chance_of_passing
from .plans import Plan as Plan
from .plans import read_plan as read_plan
from .verdicts import Verdict as Verdict
from .verdicts import decide as decide
