version: 1
error_when: reply.titel == ''
