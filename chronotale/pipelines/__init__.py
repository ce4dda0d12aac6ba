"""Jobs that join the engine to the store."""
