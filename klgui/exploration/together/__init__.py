"""Who moves with whom: pairs and larger groups among tracks on a common clock."""
