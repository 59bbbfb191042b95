# The tools, resources and prompts that the conformance suite asks for by name.
version: 1
name: desk
tools:
  test_simple_text: {operation: getSample, arguments: {id: {value: text}}}
  test_image_content: {operation: getSample, arguments: {id: {value: image}}}
  test_audio_content: {operation: getSample, arguments: {id: {value: audio}}}
  test_embedded_resource: {operation: getSample, arguments: {id: {value: bytes}}}
  test_error_handling: {operation: getSample, arguments: {id: {value: error}}}
  test_logging_tool: {operation: getSample, arguments: {id: {value: text}}}
  test_tool_with_progress:
    description: Report each of four steps.
    steps:
      - {id: first, operation: getSample, arguments: {id: "1"}}
      - {id: second, operation: getSample, arguments: {id: "2"}}
      - {id: third, operation: getSample, arguments: {id: "3"}}
      - {id: fourth, operation: getSample, arguments: {id: "4"}}
  test_missing_capability: &confirmed
    operation: getSample
    arguments: {id: {value: text}}
    confirm: Go on?
  test_streaming_elicitation: *confirmed
  test_input_required_result_elicitation: *confirmed
  test_input_required_result_request_state: *confirmed
  test_input_required_result_tampered_state: *confirmed
  test_elicitation:
    operation: getSample
    arguments: {id: {name: message}}
    confirm: "{{ input.message }}"
  unnamed_sample: {operation: getSample}
resources:
  - {uri: "test://static-text", tool: test_simple_text}
  - {uri: "test://static-binary", tool: test_image_content}
  - {uri: "test://template/{id}/data", tool: unnamed_sample}
prompts:
  test_simple_prompt: {description: A prompt with no arguments., text: Say hello.}
  test_prompt_with_arguments:
    description: A prompt with two arguments.
    arguments: {arg1: The first., arg2: The second.}
    text: "Compare {{ arg1 }} with {{ arg2 }}."
