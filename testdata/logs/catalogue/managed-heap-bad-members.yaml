about: The table that dotnet-dump's verifyheap prints.
findings:
  - pattern: managed-heap-corruption
    severity: error
    says: ['The .NET heap has 2 damaged objects: 7f2dc8808ad0 refers to something that is no object']
    next: 'listnearobj 7f2dc8808ad0'
