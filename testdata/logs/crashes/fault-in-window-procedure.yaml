about: A NULL write in a window procedure is reported with the code of a failed callback.
findings:
  - {pattern: null-pointer, severity: error, signature: "app!OnPaint", blame: "app!OnPaint"}
