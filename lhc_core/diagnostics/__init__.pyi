from .checks import audit as audit
from .comparison import compare as compare
from .contamination import overlap as overlap
from .ranking import leaderboard as leaderboard
