"""Single records: parts, episodes, quotes, aliases and attachments."""
