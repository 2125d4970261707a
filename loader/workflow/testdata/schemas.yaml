params_schema:
  $schema: "http://json-schema.org/draft-04/schema#" # error: no schema with key or ref
steps:
  bound:
    description: d
    execution: agent
    input_schema:
      minimum: 1
      exclusiveMinimum: true # error: must be number
  required:
    description: d
    execution: agent
    input_schema:
      properties:
        a: { required: true } # error: must be array
  unresolved:
    description: d
    execution: agent
    input_schema:
      properties:
        a: { $ref: "#/definitions/absent" } # error: can't resolve reference
  patterns:
    description: d
    execution: agent
    input_schema:
      type: object
      properties:
        ahead: { type: string, pattern: "^(?=.*\\d)(?!x)" }
        open: { type: string, pattern: "(?=" } # error: Invalid regular expression
