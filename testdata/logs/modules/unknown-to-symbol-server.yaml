about: The symbol server lacks one system DLL, but nothing shows its path.
silent: [fake-module, patched-code]
not_checked: {fake-module: lmvm winhttp}
