"""From a name, an address or a saved file to a detector, whether ours or someone else's."""
