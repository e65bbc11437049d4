"""The `castbook` command. Modules here import nothing heavy until a command runs."""

from importlib import import_module

MODULES = (
    *("sample", "similar", "predict", "postmortem", "records", "attachments", "importing", "exporting", "cad"),
    *("families", "prices", "record_checks", "demand", "history", "users", "upkeep"),
)
for name in MODULES:  # each adds its commands to the group
    import_module(f"cli.{name}")
