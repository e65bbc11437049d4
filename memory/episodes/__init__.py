"""The episodes as columns, with the designs that were cast."""
