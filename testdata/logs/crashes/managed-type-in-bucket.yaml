about: Only the bucket names the exception's type.
findings:
  - {pattern: managed-exception, severity: error, signature: "System.InvalidOperationException: mscorlib!System.Collections.Generic.List`1+Enumerator.MoveNextRare | shop!Shop.Cart.Total", blame: "Shop!Shop.Cart.Total"}
