"""The exercises, and the checker that judges answers to them."""
