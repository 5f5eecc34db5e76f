"""What the measures notice, and where they part ways: on made-up shapes and on the open data."""
