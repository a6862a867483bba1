"""`X` and `X+NAME`: the squared error of the backbone X, as the adapter NAME reads it, averaged over the channels."""
