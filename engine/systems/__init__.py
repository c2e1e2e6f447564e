"""Recognition systems: features, a model and a calibration under one name."""
