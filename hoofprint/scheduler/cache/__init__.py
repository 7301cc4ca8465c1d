"""Indexes that make a step cost what it changes.

They say what is worth trying next, and when. They decide nothing: dropping them and trying
everything in order gives the same events, which the tests check.
"""
