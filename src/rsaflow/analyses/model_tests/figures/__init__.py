"""Its figures, a module for each kind."""
