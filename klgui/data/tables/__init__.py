"""Table files as rows of text, whether they hold samples or describe them."""
