"""Sparkplug B 3.0: the station is an edge node, and each instrument a device."""
