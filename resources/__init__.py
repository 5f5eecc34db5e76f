"""Icons, theme and texts that ship with the package."""
