about: The event and the managed stack are of one call of FailFast.
findings:
  - {pattern: fail-fast, severity: error, signature: "Shop.Cart.Total", blame: "Shop.Cart.Total"}
