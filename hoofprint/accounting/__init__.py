"""Who held what for how long: by owner, and by application."""
