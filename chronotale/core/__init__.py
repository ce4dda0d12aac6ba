"""The engine. It knows no database, screen or input format."""
