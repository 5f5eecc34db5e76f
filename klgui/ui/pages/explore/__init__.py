"""The Explore page: how classes, groups and samples differ."""
