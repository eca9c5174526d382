description: >-
  Other readings of the classifier paper, by name. Each reruns only the jobs whose settings it
  changes, and gets a line in the sensitivity table. A null leaves one out.
type: object
propertyNames: {pattern: "^[A-Za-z]\\w*$", not: {const: main}}
additionalProperties:
  type: [object, "null"]
  additionalProperties: false
  required: [source, change]
  properties:
    source:
      description: Where the reading comes from. It is fitted if a published number led to it.
      enum: [stated, authors' code, inferred, fitted]
    change: {description: A sentence for the report., type: string}
    baseline:
      description: True if it changes several settings at once. It then explains no failure.
      type: boolean
    datasets:
      description: What differs from the entries under `datasets`.
      type: object
      additionalProperties: {type: object}
    classifiers: {description: What differs from `classifiers`., type: object}
