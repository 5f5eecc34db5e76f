"""Decision heads on densities and divergences, flat or down a class tree."""
