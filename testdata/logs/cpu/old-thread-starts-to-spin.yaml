about: Two timed listings show that the thread with the most time has stopped, and another has started.
findings:
  - {pattern: spiking-thread, severity: warning, confidence: certain, signature: no stack, root: "0xb14", says: [98% of a processor, 7.8s of the 8s]}
