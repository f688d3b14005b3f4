"""The embedded reader: parse a program into the core language, with names resolved and the library copied in."""
