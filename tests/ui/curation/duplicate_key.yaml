version: 1
name: library
name: archive
