overlay: 1.0.0
actions:
  - target: $..room
    update: {a: {b: {c: {d: {e: 1}}}}}
