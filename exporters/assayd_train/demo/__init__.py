"""The whole system on one machine, with a simulated instrument."""
