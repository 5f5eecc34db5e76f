"""What a finished run shows, and why a model decided as it did."""
