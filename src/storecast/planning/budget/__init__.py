"""From the forecast to the budget: sums by attributes, in calendar or fiscal periods."""
