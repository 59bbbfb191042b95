version: 1
include: [{tag: books}
