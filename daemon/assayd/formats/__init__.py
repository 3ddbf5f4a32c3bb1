"""From the bytes of an instrument's file to spectra."""
