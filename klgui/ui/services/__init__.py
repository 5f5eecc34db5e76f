"""Opening, saving and recovering what the window shows."""
