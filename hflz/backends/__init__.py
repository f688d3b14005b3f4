"""Back ends turn a formula into a problem for the engines, and their answer into evidence."""
