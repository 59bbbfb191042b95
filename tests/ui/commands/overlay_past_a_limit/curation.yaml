version: 1
overlays: [overlay.yaml]
