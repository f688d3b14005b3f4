"""Show the runs of a model as text, JSON and SVG."""
