"""Kinds of evidence, one a file. A preset in `detectors/presets` joins some of them into a detector."""
