version: 1
prompts:
  review: {text: ""}
