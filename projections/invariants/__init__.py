"""What must hold of every state and event. See docs/audit.md.

Nothing here shares code with the scheduler, or trusts a total that a reducer keeps.
"""

from hoofprint.projections.invariants.inspector import Inspector
from hoofprint.projections.invariants.legality import check_event
from hoofprint.projections.invariants.states import check_state, check_totals

__all__ = ["Inspector", "check_event", "check_state", "check_totals"]
