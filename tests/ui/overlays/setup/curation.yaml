version: 1
overlays: [$CASE]
