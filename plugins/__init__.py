"""Every built-in component, one folder for each kind."""
