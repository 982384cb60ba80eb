"""What runs inside a lesson's notebook: its calls, its timing cells, and skipped cells."""
