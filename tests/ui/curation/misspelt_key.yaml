version: 1
incldue: all
