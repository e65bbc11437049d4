"""Part families: their scope, the stored families, and the study that compares algorithms."""
