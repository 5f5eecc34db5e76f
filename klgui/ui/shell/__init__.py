"""The main window: its bars, its menus and the class tree."""
