"""Line and branch coverage: the probes' marks, counted by coverage.py's rules."""
