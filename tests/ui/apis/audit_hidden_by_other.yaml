version: 1
apis:
  fines: {spec: fines.yaml, curation: hiding.yaml}
tools:
  fine:
    description: Get a fine.
    input: {remark: {type: string}}
    steps:
      - {id: fine, api: fines, operation: getFine, arguments: {note: "{{ input.remark }}"}}
    audit: [remark]
