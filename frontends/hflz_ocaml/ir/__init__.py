"""The intermediate language that both readers produce, with its types and primitives."""
