"""What every part of the window shares: the state, the commands, and the base of the pages."""
