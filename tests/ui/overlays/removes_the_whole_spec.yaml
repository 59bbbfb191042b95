overlay: 1.0.0
actions:
  - {target: $, remove: true}
