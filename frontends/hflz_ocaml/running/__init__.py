"""Running programs: the interpreter, the searches that use it, and the checks and reports of what they find."""
