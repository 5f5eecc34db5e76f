"""From two stacks of densities to a matrix of divergences."""
