overlay: 1.0.0
actions:
  - {target: $.paths.authors, remove: true}
