"""What must hold of every state and event. See docs/audit.md.

Nothing here shares code with the scheduler, or trusts a total that a reducer keeps.
"""

from projections.invariants.inspector import Inspector
from projections.invariants.legality import check_event
from projections.invariants.states import check_books, check_state

__all__ = ["Inspector", "check_books", "check_event", "check_state"]
