"""The Label view, and the controls that label the selection in every view."""
