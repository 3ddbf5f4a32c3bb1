"""Background correction, resampling and views: arrays in, arrays out."""
