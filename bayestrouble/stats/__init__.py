"""Arrays in, arrays out. Draws lie along the last two axes, `(..., chain, draw)`."""
