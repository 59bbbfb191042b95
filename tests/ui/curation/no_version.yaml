name: library
