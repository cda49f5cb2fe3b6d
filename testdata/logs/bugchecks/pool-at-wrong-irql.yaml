about: An allocation at too high an IRQL is misuse, and damages nothing.
silent: [pool-corruption]
findings:
  - {pattern: bugcheck, severity: error, signature: "c2/8: tapeflt+0x31a4", blame: tapeflt, says: [Bugcheck 0xc2 BAD_POOL_CALLER], next: "!analyze -v"}
