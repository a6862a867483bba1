"""The built-in backbones: the only code that imports a vendor's model library."""
