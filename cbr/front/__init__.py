"""The methods of `Castbook`, a file for each kind of work. They check arguments and delegate, and import lazily."""
