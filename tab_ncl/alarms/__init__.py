"""From scores to flags and events. Nothing here knows a detector."""
