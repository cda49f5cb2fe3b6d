about: The frames that announce a panic are passed over.
findings:
  - {pattern: fail-fast, severity: error, signature: "7: tool!tool::config::load", blame: "tool!tool::config::load"}
