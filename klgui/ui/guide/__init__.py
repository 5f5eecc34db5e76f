"""Aids for a first look and for demonstrations: the guided tours and the glossary."""
