"""Recordings along time: a band for each, true above predicted, and the signals of one."""
