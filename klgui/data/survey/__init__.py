"""From files to a plan. All guessing is here."""
