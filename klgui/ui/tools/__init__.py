"""Windows and panes that stand by themselves."""
