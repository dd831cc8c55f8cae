"""Development tools, run through ./dev."""
