"""The detectors. Each folder holds one method: its terms, how they are joined, and its parameters."""
