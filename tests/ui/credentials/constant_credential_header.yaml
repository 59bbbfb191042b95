version: 1
headers:
  X-Api-Key: example
