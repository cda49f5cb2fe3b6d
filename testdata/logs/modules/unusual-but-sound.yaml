about: Windows in an unusual folder, shipped runtimes, a plug-in loaded twice over, a shortened path, and libraries that a runtime unpacked.
silent: [fake-module, deviant-module, duplicate-module]
