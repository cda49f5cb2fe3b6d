about: Mail wrapped the value of the memory operand, the only sign of the bad address, off the instruction.
findings:
  - pattern: null-pointer
    severity: error
    says: [read of 0x18]
    blame: kiln!Tray::Weight
    signature: kiln!Tray::Weight
