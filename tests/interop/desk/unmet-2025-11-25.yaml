# What the conformance suite asks for at 2025-11-25 and a generated server does not offer.
server:
  # Logs go to standard error, not to the client.
  - logging-set-level
  - tools-call-with-logging
  # The server never asks the client's model.
  - tools-call-sampling
  # A result is one API reply, so it never has text, an image and a resource at once.
  - tools-call-mixed-content
  # Listed schemas have no $ref, $defs or root combinators, which some hosts refuse.
  - json-schema-2020-12
  # The only question is a confirmation, whose form has no fields.
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  # A stream can be resumed, but the server never closes one in the middle of a call.
  - server-sse-polling:server-sse-disconnect-resume
  # The server cannot know when the API's data changes.
  - resources-subscribe
  - resources-unsubscribe
  # Prompts are text.
  - prompts-get-embedded-resource
  - prompts-get-with-image
