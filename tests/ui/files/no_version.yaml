paths: {/books: {get: {}}}
