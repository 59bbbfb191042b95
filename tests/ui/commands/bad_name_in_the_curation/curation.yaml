version: 1
name: town library
