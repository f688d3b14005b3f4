"""Steps from formula to formula. The checker applies them, so they are trusted; `hflz.tactics` chooses them."""
