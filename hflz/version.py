"""The version of hflz."""

VERSION = "0.1.0"
