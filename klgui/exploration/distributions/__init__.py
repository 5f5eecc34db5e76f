"""How classes, groups and samples differ, dimension by dimension."""
