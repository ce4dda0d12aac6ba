"""The page that uploads files, shows how they were understood, and imports them. Read `page.py` first."""
