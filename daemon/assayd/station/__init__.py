"""The daemon: it watches folders, keeps the store and feeds the outputs."""
