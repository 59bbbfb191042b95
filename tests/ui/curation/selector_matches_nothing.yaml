version: 1
include: [{tag: boks}]
