"""Finding faces, fitting their shape, and registering them."""
