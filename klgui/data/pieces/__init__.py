"""Pieces: windows of recordings and tiles of images, as samples that remember their source."""
