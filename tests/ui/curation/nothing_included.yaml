version: 1
include: []
