"""One module for each kind of cause: how it shows in the draws, how to say so, and what to do about it."""
