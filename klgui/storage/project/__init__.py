"""A project: the data's place, the class tree, the view and every run."""
