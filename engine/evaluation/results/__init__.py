"""The scores of evaluated systems: opening, saving, analysing and comparing them."""
