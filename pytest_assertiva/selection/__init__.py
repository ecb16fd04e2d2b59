"""Which tests a change can affect, and what earlier runs say about them."""
