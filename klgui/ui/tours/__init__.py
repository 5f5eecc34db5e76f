"""The guided tours."""
