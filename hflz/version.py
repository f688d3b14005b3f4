"""The version of hflz."""

VERSION = "0.2.0"
