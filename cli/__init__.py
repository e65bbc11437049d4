"""The `castbook` command. Modules here import nothing heavy until a command runs."""
