# What the conformance suite asks for at 2026-07-28 and a generated server does not offer.
server:
  # These need a tool that asks the client's model or its roots. Without elicitation, a
  # confirmation does give the error of the first, naming that capability.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-capability-check
  - input-required-result-multiple-input-requests
  # The only question is one confirmation of a tool. These need a form named `user_name`, a second
  # round, or a prompt that asks.
  - input-required-result-basic-elicitation
  - input-required-result-ignore-extra-params
  - input-required-result-multi-round
  - input-required-result-non-tool-request
  # A result is one API reply, so it never has text, an image and a resource at once.
  - tools-call-mixed-content
  # Listed schemas have no $ref, $defs or root combinators, which some hosts refuse.
  - json-schema-2020-12
  # No argument is mirrored into a header with x-mcp-header.
  - http-custom-header-server-validation
  # Prompts are text.
  - prompts-get-embedded-resource
  - prompts-get-with-image
