"""Starts a packaged program or a server with its load, and speaks for it to the runner."""
