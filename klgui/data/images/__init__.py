"""Image files, in any format that Pillow reads, as pixels."""
