"""The Models page: cards, training, and the shape model."""
