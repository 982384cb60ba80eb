"""The `course` command, and the subcommands that need more than a few lines."""
