overlay: 1.0.0
actions:
  - target: $.info
