"""The pages of `--report`: one HTML file each, to read, print and sign."""
