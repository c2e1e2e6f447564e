"""Image features: DCT blocks, LBP codes, gradient histograms and network embeddings."""
