overlay: 1.0.0
