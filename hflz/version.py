"""The version of hflz."""

VERSION = "0.3.0"
