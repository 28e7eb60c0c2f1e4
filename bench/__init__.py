"""Benchmarks of what conclevel costs; see docs/overhead.md."""
