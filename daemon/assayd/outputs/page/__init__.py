"""The status page: files that never change, and the JSON that they draw."""
