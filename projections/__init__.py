"""Pure reducers `(view, event) -> view`, and the invariants that their views keep."""
