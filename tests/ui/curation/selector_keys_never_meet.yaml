version: 1
include: [{tag: members, method: GET}]
