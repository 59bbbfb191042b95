version: 1
headers:
  X-Branch: "north\nsouth"
