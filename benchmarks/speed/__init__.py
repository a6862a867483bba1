"""Time and memory, as ratios that are measured side by side. docs/speed.md has the results."""
