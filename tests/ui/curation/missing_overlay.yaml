version: 1
overlays: [corrections.yaml]
