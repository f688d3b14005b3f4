"""From the text of a program to the core language, with names resolved and the library copied in."""
