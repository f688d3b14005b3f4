"""Files and plug-ins: reading inputs, writing outputs, and finding installed packages."""
