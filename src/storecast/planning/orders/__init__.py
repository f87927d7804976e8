"""From the forecast to the order: policies, stock, and the level to order up to."""
