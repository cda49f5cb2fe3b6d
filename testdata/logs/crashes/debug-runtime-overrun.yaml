about: The debug C runtime finds a block overrun as it frees it.
findings:
  - {pattern: heap-corruption, severity: error, signature: "ucrtbased!free_dbg_nolock | ucrtbased!free_dbg | app!operator delete | app!main", blame: "app!main"}
