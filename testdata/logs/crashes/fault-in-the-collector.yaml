about: The garbage collector faults. The code whose allocation started it is not blamed.
findings:
  - {pattern: managed-exception, severity: error, signature: "System.ExecutionEngineException: clr!WKS::gc_heap::mark_object_simple", blame: "clr!WKS::gc_heap::mark_object_simple"}
  - {pattern: gc-in-progress, severity: info, signature: "collecting"}
not_checked: {managed-exception: "!verifyheap"}
