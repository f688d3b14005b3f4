"""The uses of Z3 that only searches make, such as Spacer. No verdict rests on them."""
