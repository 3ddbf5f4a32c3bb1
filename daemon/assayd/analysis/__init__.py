"""From spectra to verdicts. Nothing here touches a clock, a disk or a socket."""
