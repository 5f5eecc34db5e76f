"""The controls that exclude, trim and limit samples."""
