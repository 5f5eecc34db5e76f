"""Help with labelling: labels that look wrong, guesses for the missing ones, and which to give next."""
