"""Accuracy studies that go beyond a leaderboard, and the series that they generate."""
