"""Heuristics that choose the steps of `hflz.passes`. A bad choice can cost a verdict but never falsify one."""
